"""Evolve a controller for any `config:=`, show its progress, and examine the champion on any `robot:=`.

`ros2 launch modevo_ros evolve.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("evolve")
