"""A robot with a fixed base and joints, from a URDF, and the tasks for it."""
