# Every setting of the modevo run in this folder. Format version 2.
task: goto
network:
  architecture: mlp
  weight_limit: 10.0
  prune_below: 0.0
  hidden: 2
  activation: tanh
  recurrent: true
  bias: true
  updates: 1
search:
  algorithm: strategy
  sigma: 0.03
  rate: 0.01
seed: 1
generations: 3
population: 6
islands: 1
episodes: 1
shared_episodes: false
evaluator: native
target: null
solved_at: null
max_steps: null
max_seconds: null
ancestor: null
stages: []
selection:
  candidates: 2
  episodes: 2
test: {}
test_episodes: 2
steps: 400
score:
  arrived: 1.0
  progress: 0.3
  time: -0.3
  fault: -1.0
  crowding: -0.3
  wobble: -0.3
period: 0.1
profile:
  name: turtlebot3
  radius: 0.11
  wheel_base: 0.16
  max_speed: 0.2
  max_turn: 2.5
  urdf: null
  sensing: scan
  sensors:
  - name: left
    bearing_deg: 90.0
    x: -0.032
    y: 0.0
  - name: left_60
    bearing_deg: 60.0
    x: -0.032
    y: 0.0
  - name: left_30
    bearing_deg: 30.0
    x: -0.032
    y: 0.0
  - name: ahead
    bearing_deg: 0.0
    x: -0.032
    y: 0.0
  - name: right_30
    bearing_deg: -30.0
    x: -0.032
    y: 0.0
  - name: right_60
    bearing_deg: -60.0
    x: -0.032
    y: 0.0
  - name: right
    bearing_deg: -90.0
    x: -0.032
    y: 0.0
  field_of_view_deg: 30.0
  near: 0.16
  far: 0.6
  rate: 5.0
  latency: 0.1
  blind_zone: 0.16
  dropouts: 0.02
  timeout: 0.55
  nothing_seen:
  - 0.0
  scan_topic: scan
  scan_range: 8.0
  scan_turn_deg: 0.0
  scan_upside_down: false
  scan_trimmed: true
  scan_hidden_deg: []
  odom_topic: odom
  command_topic: cmd_vel
  command_type: TwistStamped
arena:
  width: null
  height: null
  walls:
  - - 0.0
    - 0.0
    - 4.0
    - 0.0
  - - 4.0
    - 0.0
    - 4.0
    - 3.0
  - - 4.0
    - 3.0
    - 0.0
    - 3.0
  - - 0.0
    - 3.0
    - 0.0
    - 0.0
  - - 2.0
    - 0.0
    - 2.0
    - 1.2
  map: null
  rooms: null
  cylinders: 0
  cylinder_radius: null
  clearance: null
sensors:
  noise: 0.03
  wall_table: null
  cylinder_table: null
variation:
  reach: 0.01
  surface: 0.0
  bearing: 0.05
  width: 0.0
  falloff: 0.1
  lumps: 0.0
  noise: 0.0
  wheel_gain: 0.05
  slip: 0.05
  delay: 1.0
  body: 0.005
  grasp: 0.0
goal:
  distance: null
  tolerance: null
