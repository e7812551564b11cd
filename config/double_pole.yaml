# Double pole balancing without velocities: CMA-ES on one neuron that also reads its own last output.
task: double_pole
target: 100000          # the published criterion
generations: 2000
population: 10
episodes: 1             # every episode is the same
selection: {candidates: 1, episodes: 1}
test_episodes: 1
network:
  architecture: mlp
  hidden: 0
  recurrent: true
  bias: false
  weight_limit: 10
search:
  algorithm: cmaes
  sigma: 0.15
  patience: 16
