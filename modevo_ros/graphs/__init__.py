"""Which nodes a launch starts, as data, and a runner for them.

It needs only the standard library: `ros2 launch` reads it under the system's Python, outside any virtual environment.
"""
