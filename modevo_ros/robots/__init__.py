"""Physical robots without ROS: safety rules, the Khepera's serial link, its emulator, calibration and C export."""
