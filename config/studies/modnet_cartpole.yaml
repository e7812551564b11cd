# Doncieux and Meyer, Table 1: twenty runs with each of two pools. Weights are the only genes, as there.
task: cartpole
seeds: 20
generations: 2000
population: 100
episodes: 16
network: {architecture: modnet, slopes: false, time_constants: false}
search:
  algorithm: modnet
  mutation: 0.1           # the paper's: one bit of a weight flips
  creep: false
  crossover: 0.6
  tournament: 2           # ours: linear ranking
  override: 0             # a given structure stays
  group: 0
conditions:
  control: {network.pool: direct}
  unspecified structure: {network.pool: unspecified}
report:
  generations: [19, 99, 499, 999, 1999]
  threshold: 100          # the paper's "converged"
