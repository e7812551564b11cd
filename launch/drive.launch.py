"""Run any saved `controller:=` on any `robot:=` until it is stopped, with no trial and no report.

`ros2 launch modevo_ros drive.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("drive")
