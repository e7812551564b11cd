# A Thymio II under jeguzzi/ros-thymio. The sensors' places are those of its URDF.
# That driver, made for Galactic, keeps the last speed when commands stop coming.
radius: 0.085     # ours: the axle is near the back, and this circle holds the front
wheel_base: 0.0935   # as its driver is launched
max_speed: 0.15   # ours; the driver allows 0.17
command_type: Twist
rate: 10          # of its firmware's prox event
latency: 0.03     # ours
near: 0.0215
far: 0.12
nothing_seen: [-1.0]
field_of_view_deg: 17
sensors:
  - {name: proximity/left, bearing_deg: 38, x: 0.063, y: 0.0493}
  - {name: proximity/center_left, bearing_deg: 19, x: 0.0756, y: 0.0261}
  - {name: proximity/center, bearing_deg: 0, x: 0.08, y: 0}
  - {name: proximity/center_right, bearing_deg: -19, x: 0.0756, y: -0.0261}
  - {name: proximity/right, bearing_deg: -38, x: 0.063, y: -0.0493}
  - {name: proximity/rear_right, bearing_deg: 180, x: -0.03, y: -0.0305}
  - {name: proximity/rear_left, bearing_deg: 180, x: -0.03, y: 0.0305}
