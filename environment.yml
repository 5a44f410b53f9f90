# For Binder, and for conda on any system. From this folder: conda env create -f environment.yml
name: mytorch-lite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12  # repo2docker reads an exact version, and ignores a range
  - ipywidgets>=8.1,<9
  - jupyterlab>=4.2,<5
  - jupytext>=1.16
  - matplotlib-base>=3.8
  - nbgrader>=0.9.5,<0.10
  - numpy>=2.0
  - psutil>=5.9
  - pytorch-cpu>=2.4,<3
  - tqdm>=4.66
  - pip
  - pip:
      - -e .
