# Bring a link of a robot to any point that it can reach. Give your robot as urdf=FILE.
task: reach
generations: 150
population: 48
episodes: 2
shared_episodes: false
test_episodes: 200
network:
  architecture: mlp
  hidden: 12
  bias: false           # all inputs vanish at the target, so the arm comes to rest just there
  weight_limit: 10
search:
  algorithm: strategy
  sigma: 0.01
  rate: 0.005
variation:
  mass: 0.2
  friction: 0.02
  delay: 1
