PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
CONDA_ENV := micromamba create --yes --quiet --channel conda-forge
ELSEWHERE := binder or colab or hub or site or windows
PORT ?= 8000

.PHONY: start site test test-slow test-site lint prove binder hub colab newest windows workflow bench

start: .venv/installed-to-learn  ## Open JupyterLab on the learner's notebooks
	$(BIN)/mytorch-lite start

site: .venv/installed-to-learn  ## Build the course as a site, and serve it; needs npm
	$(BIN)/mytorch-lite site --out site
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory site $(PORT)

# Each of the two workers has one core, on which NumPy's and torch's threads only wait for each other.
test test-slow newest: export OMP_NUM_THREADS := 1

test: .venv/installed  ## The quick tests
	$(BIN)/pytest -n 2 --dist loadfile -m 'not (slow or $(ELSEWHERE))'

test-slow: .venv/installed  ## Those with a browser, an install or a whole class to grade
	$(BIN)/pytest -n 2 --dist loadfile -m 'slow and not ($(ELSEWHERE))'

test-site: .venv/installed  ## The site, in Node.js and in Chromium
	$(BIN)/pytest -m site tests/site

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

prove: .venv/installed  ## Every mutant, and every right answer on 200 seeds
	$(BIN)/python -m tests.checks.prove
	EVERY_WRONG_ANSWER=1 $(BIN)/pytest -m site tests/site/test_same_verdicts.py

binder: .venv/installed  ## Binder's environment, built with micromamba
	$(BIN)/pytest -m binder tests/ways_in

hub: .venv/hub/installed  ## A real JupyterHub, in namespaces of its own; needs root and npm
	unshare --mount --net --pid --fork --mount-proc --kill-child \
		$(BIN)/python tests/hub/machine.py $(BIN)/pytest -m hub tests/hub

colab: .venv/colab/installed  ## Every lesson on Colab's versions, and the step limit on its Python
	$(BIN)/pytest -n 2 -m colab tests/ways_in
	.venv/colab/bin/python -m pytest tests/checks/test_step_limit.py

newest: .venv/newest/installed  ## The checker's tests on the newest Python that torch supports
	.venv/newest/bin/python -m pytest -n 2 --dist loadfile -m 'not slow' tests/checks \
		-k 'not test_wrong_answer_gets_its_true_name'

windows: export WINEPREFIX := $(CURDIR)/.venv/windows/wine
windows: export WINEPATH := Z:$(CURDIR)/.venv/windows/python;Z:$(CURDIR)/.venv/windows/python/Library/bin;Z:$(CURDIR)/.venv/windows/python/Scripts
windows: export WINEDEBUG := -all
# Use Microsoft's C and C++ runtimes, which come with this Python. With wine's own msvcp140,
# an error raised inside torch writes to freed memory, and the process later crashes or hangs.
RUNTIMES := ucrtbase,vcruntime140,vcruntime140_1,msvcp140,msvcp140_atomic_wait,concrt140
# The debugger would wait for a person, and the mount manager slows every look at a file.
windows: export WINEDLLOVERRIDES := $(RUNTIMES)=n,b;winedbg.exe,mountmgr.sys=d
windows: export KMP_AFFINITY := disabled
windows: .venv/windows/installed  ## A learner and a class on Windows' Python; needs wine and MinGW's ld
	$(BIN)/pytest -m windows tests/ways_in

workflow: .venv/actionlint/installed  ## Checks the GitHub Actions workflow
	.venv/actionlint/bin/actionlint

bench: .venv/installed  ## Runs every benchmark, and fails if any misses its target
	@missed=0; for name in framework checks widgets lessons capstone transformer grading similar_work site; do \
		$(BIN)/python -m benchmarks.$$name || missed=1; done; exit $$missed

.venv/installed-to-learn: pyproject.toml
	$(PYTHON) install.py
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) install.py --dev
	touch $@ .venv/installed-to-learn

.venv/hub/installed: .venv/installed
	$(BIN)/python -m pip install 'jupyterhub>=6.1,<7' rapidfuzz
	$(BIN)/python -m pip install --no-deps ngshare_exchange==0.5.3
	$(PYTHON) -m venv .venv/hub/ngshare
	.venv/hub/ngshare/bin/pip install ngshare==0.6.0 'sqlalchemy<2' 'alembic<1.17'
	npm install --prefix .venv/hub configurable-http-proxy@5
	touch $@

# conda-forge has a small torch without CUDA. Colab's 2.11 is not among them, so this is the nearest.
.venv/colab/installed: tests/ways_in/colab_versions.txt | .venv/installed
	rm -rf $(@D)
	$(CONDA_ENV) --prefix $(@D) python=3.13 'pytorch=2.10=cpu_generic*'
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python -r $<
	touch $@

# For this Python only PyPI has a torch, which brings about 6 GB of CUDA.
.venv/newest/installed: .venv/installed
	rm -rf $(@D)
	$(CONDA_ENV) --prefix $(@D) python=3.15
	$(BIN)/uv pip install --quiet --python $(@D)/bin/python -e . hypothesis pytest pytest-xdist
	touch $@

# Debian's wine lacks functions that Python 3.12 calls. uv is quick, but only pip
# writes the .exe of a command. Wine's Python needs pipes for its standard streams.
.venv/windows/installed: tests/ways_in/bcryptprimitives.def .venv/installed
	rm -rf $(@D) && mkdir $(@D)
	wine winecfg -v win10
	$(CONDA_ENV) --prefix $(@D)/python --platform win-64 python=3.11
	rm -rf $(@D)/python/lib
	x86_64-w64-mingw32-ld --shared --entry 0 -o $(@D)/python/bcryptprimitives.dll $<
	$(BIN)/uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
		--target $(@D)/python/Lib/site-packages -r pyproject.toml torch==2.13.0 pip
	true | wine python -m pip install --quiet --no-deps --force-reinstall alembic nbgrader 2>&1 | cat
	test -f $(@D)/python/Scripts/nbgrader.exe
	touch $@

.venv/actionlint/installed: | .venv/installed
	$(CONDA_ENV) --prefix $(@D) actionlint
	touch $@
