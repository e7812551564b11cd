# An e-puck2 under cyberbotics/epuck_ros2. That driver, made for Foxy, keeps the last speed when commands stop coming.
# With nothing in view, its Range topics give more than their max_range. There, 0 means touching.
radius: 0.035
wheel_base: 0.05685
max_speed: 0.06   # ours, for sensors that see 25 mm; the robot can do 0.15
command_type: Twist
rate: 15.625      # its driver reads the sensors every 64 ms
latency: 0.02     # ours
near: 0.009
far: 0.025
field_of_view_deg: 15
sensors:
  - {name: ps5, bearing_deg: 90}
  - {name: ps6, bearing_deg: 45}
  - {name: ps7, bearing_deg: 15}
  - {name: ps0, bearing_deg: -15}
  - {name: ps1, bearing_deg: -45}
  - {name: ps2, bearing_deg: -90}
  - {name: ps3, bearing_deg: -150}
  - {name: ps4, bearing_deg: 150}
