PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: start test test-slow lint prove binder hub bench

start: .venv/installed  ## Open JupyterLab on the learner's notebooks
	$(BIN)/mytorch-lite start

test: .venv/installed  ## The quick tests
	$(BIN)/pytest -n 2 --dist loadfile -m 'not slow and not binder and not hub and not site'

test-slow: .venv/installed  ## Those with a browser, an install or a whole class to grade
	$(BIN)/pytest -n 2 --dist loadfile -m 'slow and not binder and not hub'

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

prove: .venv/installed  ## Every mutant, and every right answer on 200 seeds
	$(BIN)/python -m tests.checks.prove

binder: .venv/installed  ## Binder's environment, built with micromamba
	$(BIN)/pytest -m binder tests/ways_in

hub: .venv/hub/installed  ## A real JupyterHub, in namespaces of its own; needs root and npm
	unshare --mount --net --pid --fork --mount-proc --kill-child \
		$(BIN)/python tests/hub/machine.py $(BIN)/pytest -m hub tests/hub

bench: .venv/installed  ## Runs every benchmark, and fails if any misses its target
	@missed=0; for name in framework checks widgets lessons capstone transformer grading site; do \
		$(BIN)/python -m benchmarks.$$name || missed=1; done; exit $$missed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mytorch_lite needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install torch==2.13.0 -e '.[dev]'
	touch $@

.venv/hub/installed: .venv/installed
	$(BIN)/python -m pip install 'jupyterhub>=6.1,<7' rapidfuzz
	$(BIN)/python -m pip install --no-deps ngshare_exchange==0.5.3
	$(PYTHON) -m venv .venv/hub/ngshare
	.venv/hub/ngshare/bin/pip install ngshare==0.6.0 'sqlalchemy<2' 'alembic<1.17'
	npm install --prefix .venv/hub configurable-http-proxy@5
	touch $@
