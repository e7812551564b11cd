"""Put any saved `controller:=` through its task's test, on any `robot:=`.

`ros2 launch modevo_ros run.launch.py --show-args` lists the arguments.
"""

from modevo_ros.nodes.launching import launch_description


def generate_launch_description():
    return launch_description("run")
