# Every setting of the modevo run in this folder.
task: blimp
network:
  architecture: mlp
  weight_limit: 5.0
  hidden: 0
  recurrent: false
  bias: true
  updates: 1
search:
  algorithm: cmaes
  sigma: 0.2
  patience: 0
  diagonal: false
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
  tracking: 1.0
start:
  tilt: 0.2
  ballast: 1.0
moves:
  distance: 4.0
  climb: 2.0
wind:
  speed: 1.5
  turn: 1.5707963267948966
variation:
  mass: 0.0
  wind: 0.0
  motor: 0.0
