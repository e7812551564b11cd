# Tunes the cartpole's PID baseline: one loop on the position and one on the angle. Its champion is cartpole.json.
task: cartpole
generations: 100
population: 100
episodes: 16
network:
  architecture: pid
  weight_limit: 20
search:
  algorithm: cmaes
  sigma: 0.1
