"""Evolve the blimp's controller, show its progress in PyBullet, and examine the champion there.

`ros2 launch modevo_ros evolve_blimp.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("evolve_blimp")
