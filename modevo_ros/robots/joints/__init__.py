"""A jointed robot behind ros2_control, as `Hardware`. It knows messages only as plain values."""
