"""Evolve a Khepera's controller, show its progress in the arena, and examine the champion there.

`ros2 launch modevo_ros evolve_khepera.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("evolve_khepera")
