"""Run a saved controller on the Khepera.

`ros2 launch modevo_ros run_khepera.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("run_khepera")
