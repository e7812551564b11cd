# Every setting of the modevo run in this folder.
task: avoid
network:
  architecture: feedforward
  weight_limit: 10.0
search:
  algorithm: genetic
  parents: 0.2
  mutation: 0.02
  crossover: 0.0
seed: 1
generations: 3
population: 6
islands: 1
episodes: 2
shared_episodes: true
evaluator: native
target: null
ancestor: null
stages: []
selection:
  candidates: 2
  episodes: 2
test_episodes: 4
steps: 600
score:
  explored: 1.0
  cruising: 1.0
  fault: -1.0
profile:
  name: thymio
  radius: 0.085
  wheel_base: 0.0915
  max_speed: 0.15
  max_turn: 10.0
  sensing: ranges
  sensors:
  - name: proximity/left
    bearing_deg: 38.0
    x: 0.063
    y: 0.0493
  - name: proximity/center_left
    bearing_deg: 19.0
    x: 0.0756
    y: 0.0261
  - name: proximity/center
    bearing_deg: 0.0
    x: 0.08
    y: 0.0
  - name: proximity/center_right
    bearing_deg: -19.0
    x: 0.0756
    y: -0.0261
  - name: proximity/right
    bearing_deg: -38.0
    x: 0.063
    y: -0.0493
  - name: proximity/rear_right
    bearing_deg: 180.0
    x: -0.03
    y: -0.0305
  - name: proximity/rear_left
    bearing_deg: 180.0
    x: -0.03
    y: 0.0305
  field_of_view_deg: 17.0
  near: 0.0215
  far: 0.12
  nothing_seen:
  - -1.0
  scan_topic: scan
  scan_turn_deg: 0.0
  command_topic: cmd_vel
  command_type: Twist
  timeout: 0.25
arena:
  width: null
  height: null
  cylinders: 3
  cylinder_radius: null
sensors:
  noise: 0.03
  wall_table: null
  cylinder_table: null
variation:
  reach: 0.004
  surface: 0.0
  bearing: 0.05
  width: 0.0
  falloff: 0.2
  lumps: 0.0
  noise: 0.03
  wheel_gain: 0.05
  slip: 0.05
  delay: 1.0
  body: 0.0
  grasp: 0.0
