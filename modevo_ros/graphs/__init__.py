"""Which nodes a launch starts, as data, and a runner for them.

A launch is one job (jobs.py), one kind of robot (robots.py) and the viewers (viewers.py). Each of those files ends in
a table, and an entry there brings its own arguments and processes. graph.py joins them.

This package needs only the standard library and PyYAML: `ros2 launch` reads it under the system's Python, outside any
virtual environment.
"""

LAUNCHER_VARIABLE = "MODEVO_LAUNCHER_PID"  # a node ends when this process does
