# Every setting of the modevo run in this folder. Format version 2.
task: gym
network:
  architecture: mlp
  weight_limit: 10.0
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
max_steps: 8000000
max_seconds: 300.0
ancestor: null
stages: []
selection:
  candidates: 2
  episodes: 2
test: {}
test_episodes: 2
steps: 500
score:
  reward: 1.0
  steps: 0.0
env: CartPole-v1
env_kwargs: {}
