# The e-puck of webots_ros2_epuck on Jazzy. On Humble, command_type is Twist.
# With nothing in view, its sensors give their maximum range.
radius: 0.037
wheel_base: 0.05694   # its controller's 0.052 times 1.095
max_speed: 0.08       # ours
command_type: TwistStamped
rate: 15.625          # ours: two of its time steps
near: 0.005
far: 0.04
field_of_view_deg: 5.7
sensors:
  - {name: ps5, bearing_deg: 90}
  - {name: ps6, bearing_deg: 45}
  - {name: ps7, bearing_deg: 15}
  - {name: ps0, bearing_deg: -15}
  - {name: ps1, bearing_deg: -45}
  - {name: ps2, bearing_deg: -90}
  - {name: ps3, bearing_deg: -150}
  - {name: ps4, bearing_deg: 150}
