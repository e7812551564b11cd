# A TurtleBot3 Burger on Jazzy. On Humble, command_type is Twist.
radius: 0.11
wheel_base: 0.16
max_speed: 0.2   # ours; the robot can do 0.22
max_turn: 2.5
command_type: TwistStamped
sensing: scan
near: 0.16
far: 0.44
nothing_seen: [0.0]
timeout: 0.27    # a scan comes every 0.2 s
field_of_view_deg: 30
sensors:
  - {name: left, bearing_deg: 90, x: -0.032, y: 0}
  - {name: left_60, bearing_deg: 60, x: -0.032, y: 0}
  - {name: left_30, bearing_deg: 30, x: -0.032, y: 0}
  - {name: ahead, bearing_deg: 0, x: -0.032, y: 0}
  - {name: right_30, bearing_deg: -30, x: -0.032, y: 0}
  - {name: right_60, bearing_deg: -60, x: -0.032, y: 0}
  - {name: right, bearing_deg: -90, x: -0.032, y: 0}
