name: Quick tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, scripts: .venv/bin }
          - { os: macos-latest, scripts: .venv/bin }
          - { os: windows-latest, scripts: .venv/Scripts }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        run: python install.py --dev
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # a torch without CUDA
      - name: Test
        run: >-
          ${{ matrix.scripts }}/python -m pytest -n auto --dist loadfile
          -m "not (slow or binder or colab or hub or site or windows)"
