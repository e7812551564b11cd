# Bring a robot's joints to given positions and keep them there. Give your robot as urdf=FILE.
task: hold
generations: 130
population: 24
episodes: 1
test_episodes: 200
network:
  architecture: mlp
  hidden: 8
  weight_limit: 20
search:
  algorithm: cmaes
  sigma: 0.1
selection:
  candidates: 12
  episodes: 30
variation:
  mass: 0.2
  friction: 0.02
  delay: 1
stages:
  - {from: 70, episodes: 6}   # one episode finds the way, and more find the starts from which it fails
