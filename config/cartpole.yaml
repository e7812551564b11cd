# ModNet on the cartpole. It is given no structure: evolution has to find the derivative.
task: cartpole
generations: 100
population: 100
episodes: 16
network:
  architecture: modnet
  pool: unspecified
