# A TurtleBot3 Burger on Jazzy, with an LDS-01 or an LDS-02 laser. On Humble, command_type is Twist.
# Its driver keeps the last speed when commands stop coming.
radius: 0.11
wheel_base: 0.16
max_speed: 0.2      # ours; the robot can do 0.22
max_turn: 2.5
command_type: TwistStamped
sensing: scan
rate: 5
latency: 0.1        # ours: a ray is on average half a turn old when its scan is sent
dropouts: 0.02      # ours
timeout: 0.55       # rides out one lost scan and one that is 0.12 s late
blind_zone: 0.16    # the LDS-02's; the LDS-01's is 0.12
scan_range: 8       # the LDS-02's, whose messages claim 100 m; the LDS-01's say 3.5
scan_trimmed: true  # as the LDS-02's driver does
nothing_seen: [0.0] # too near or too far
near: 0.16
far: 0.6
field_of_view_deg: 30
sensors:
  - {name: left, bearing_deg: 90, x: -0.032, y: 0}
  - {name: left_60, bearing_deg: 60, x: -0.032, y: 0}
  - {name: left_30, bearing_deg: 30, x: -0.032, y: 0}
  - {name: ahead, bearing_deg: 0, x: -0.032, y: 0}
  - {name: right_30, bearing_deg: -30, x: -0.032, y: 0}
  - {name: right_60, bearing_deg: -60, x: -0.032, y: 0}
  - {name: right, bearing_deg: -90, x: -0.032, y: 0}
