# Every setting of the modevo run in this folder. Format version 2.
task: maze
network:
  architecture: mlp
  weight_limit: 10.0
  prune_below: 0.0
  hidden: 2
  activation: relu
  recurrent: false
  bias: true
  updates: 1
search:
  algorithm: map_elites
  breeding:
    operator: gaussian
    sigma: 0.02
    line: 0.0
  descriptors:
  - name: x
    low: 0.0
    high: 1.0
  - name: y
    low: 0.0
    high: 1.0
  cells: 50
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
  candidates: 1
  episodes: 1
test: {}
test_episodes: 1
steps: 30
score:
  energy: -1.0
  distance: 0.0
stop_at_target: false
