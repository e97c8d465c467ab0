# Tests the package and builds its wheels. They stay with the run as artifacts, and nothing is published.
name: Tests and wheels

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: All checks on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # .ci/run installs these itself only as root.
      - run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends ccache gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
      - run: .ci/run
      - run: make installs cross
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  # Some tests in the other folders drive the command through a POSIX shell, or read /proc.
  models:
    name: Kernels and models on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15, windows-2022]
    env:
      OPENBLAS_NUM_THREADS: "1"
      PYTHONUTF8: "1"
    steps:
      # Some stored files must keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install -e ".[test]"
      - run: python -m pytest -n auto --dist loadgroup tests/native tests/embeddings tests/tasks tests/text

  # cibuildwheel runs tests/installed.py on each wheel, as pyproject.toml says.
  wheels:
    name: Wheel on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2022]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel>=3.2"
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
