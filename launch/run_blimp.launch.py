"""Run a saved controller on the blimp.

`ros2 launch modevo_ros run_blimp.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("run_blimp")
