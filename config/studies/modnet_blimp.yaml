# Doncieux and Meyer, Table 2: ten runs with each of four amounts of knowledge. Weights are the only genes, as there.
task: blimp
seeds: 10
generations: 500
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
  no pattern: {network.pool: p}
  pattern: {network.pool: p, network.pattern: blimp}
  pattern and PID: {network.pool: pid, network.pattern: blimp}
  pattern and signed PID: {network.pool: pid_signed, network.pattern: blimp}
report:
  generations: [19, 99, 499]
