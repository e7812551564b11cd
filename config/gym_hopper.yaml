# A linear controller for Hopper-v5, which stops at a confirmed return of 3,000. It needs gymnasium[mujoco].
base: gym
env: Hopper-v5
solved_at: 3000
max_steps: 3500000
max_seconds: null
population: 32
episodes: 1
network:
  hidden: 0
  weight_limit: 5
search:
  sigma: 0.06
score:
  steps: -0.9           # in training, take off most of the reward for staying up, which standing still earns
stages: []
