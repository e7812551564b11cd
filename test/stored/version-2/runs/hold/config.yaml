# Every setting of the modevo run in this folder. Format version 2.
task: hold
network:
  architecture: mlp
  weight_limit: 20.0
  prune_below: 0.0
  hidden: 2
  activation: tanh
  recurrent: false
  bias: true
  updates: 1
search:
  algorithm: cmaes
  sigma: 0.1
  patience: 0
  diagonal: false
seed: 1
generations: 3
population: 6
islands: 1
episodes: 1
shared_episodes: true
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
test:
  steps: 10
test_episodes: 2
steps: 10
score:
  error: -1.0
  near: 1.0
  effort: -0.05
  wobble: -0.05
  speed: -0.1
period: 0.02
urdf: pendulum
xacro: {}
joints:
- hinge
mode: effort
limits: {}
start: {}
variation:
  mass: 0.2
  friction: 0.02
  delay: 1.0
kinematics:
- name: hinge
  type: continuous
  parent: base_link
  child: rod
  xyz:
  - 0.0
  - 0.0
  - 0.6
  axis:
  - 0.0
  - 1.0
  - 0.0
  velocity: 15.0
  effort: 0.8
  damping: 0.005
  interfaces:
  - effort
  is_motorised: true
- name: bob_mount
  type: fixed
  parent: rod
  child: bob
  xyz:
  - 0.0
  - 0.0
  - 0.5
goal: {}
tolerance: {}
