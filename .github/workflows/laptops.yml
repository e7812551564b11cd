name: Without ROS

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
        system: [ubuntu-24.04, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        run: python -m pip install ".[dev]"
      - name: Run the main job outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          modevo evolve khepera_nolfi generations=50 --out run
          modevo replay run --out run.gif
          modevo study cartpole seeds=2 generations=5 --out study
      - name: Test everything
        if: runner.os == 'Linux'
        run: python -m pytest -n auto
      - name: Test what needs neither PyBullet nor POSIX
        if: runner.os != 'Linux'
        run: python -m pytest -n auto test/test_{cmaes,diversity,gym,kernels,networks,schema,search,values}.py
