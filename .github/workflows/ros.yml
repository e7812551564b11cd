name: ROS 2

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      MODEVO_TEST_ROS2: "1"  # the launch tests also go through `ros2 launch`
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/modevo_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y --no-install-recommends build-essential python3-dev python3-venv liburdfdom-tools
          rosdep update --rosdistro ${{ matrix.distro }}
          rosdep install --from-paths src --ignore-src --rosdistro ${{ matrix.distro }} -y
          python3 -m venv --system-site-packages .venv
          touch .venv/COLCON_IGNORE
          .venv/bin/pip install "numpy<2" "./src/modevo_ros[dev]"
          .venv/bin/pip uninstall -y modevo_ros
      - name: Build
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          source .venv/bin/activate
          python -m colcon build
      - name: Run the main job
        run: |
          source install/setup.bash
          source .venv/bin/activate
          ros2 launch modevo_ros evolve_khepera.launch.py
      - name: Test, with every launch file under ros2 launch
        run: |
          source install/setup.bash
          source .venv/bin/activate
          python -m colcon test --event-handlers console_direct+
          python -m colcon test-result --verbose
