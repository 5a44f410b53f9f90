# For Binder, and for conda on any system. From this folder: conda env create -f environment.yml
name: mytorch-lite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12  # repo2docker reads an exact version, and ignores a range
  - filelock>=3.13
  - huggingface_hub>=1.0
  - ipykernel>=6.29,<8
  - ipython>=8.20,<10
  - ipywidgets>=8.1,<9
  - jinja2>=3.1
  - jupyter_client>=8.6,<9
  - jupyterlab>=4.2,<5
  - jupytext>=1.16
  - matplotlib-base>=3.8
  - mistune>=3.0,<4
  - nbclient>=0.10,<1
  - nbconvert>=7.16,<8
  - nbformat>=5.10,<6
  - nbgrader>=0.9.5,<0.10
  - numpy>=2.0
  - psutil>=5.9
  - pytorch-cpu>=2.4.1,<3
  - safetensors>=0.4
  - sqlalchemy>=2.0.25,<3
  - threadpoolctl>=3.5
  - tokenizers>=0.20
  - tqdm>=4.66
  - traitlets>=5.14,<6
  - pip
  - pip:
      - -e .  # brings the few small packages that are not named here
