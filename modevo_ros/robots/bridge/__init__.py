"""A wheeled robot that has a ROS driver of its own, as `Hardware`. It knows messages only as plain values."""
