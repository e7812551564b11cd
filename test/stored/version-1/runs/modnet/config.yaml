# Every setting of the modevo run in this folder.
task: cartpole
network:
  architecture: modnet
  slopes: true
  time_constants: true
  bias: null
  updates: 1
  max_modules: 32
  max_hidden: 4
  pattern: []
  pool:
  - name: unspecified
    inputs:
    - in
    outputs:
    - out
search:
  algorithm: modnet
  elite: 1
  tournament: 8
  crossover: 0.6
  mutation: 0.1
  creep: true
  restructure: 0.3
  reshape: 0.1
  override: 0.005
  group: 0.01
  patience: 0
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
steps: 1000
score:
  survival: 1.0
  error: 1.0
  tracking: 0.0
start:
  position: 1.0
  angle: 0.1
disturbance:
  interval: 250
  position: 0.5
  angle: 0.05
variation:
  cart_mass: 0.0
  pole_mass: 0.0
  motor: 0.0
