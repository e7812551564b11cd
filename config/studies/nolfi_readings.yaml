# Nolfi's five architectures under eight readings of what his paper leaves open. The first is that of `nolfi`.
base: khepera_nolfi
seeds: 20
conditions:
  A feedforward: {network.architecture: feedforward}
  B hidden: {network.architecture: hidden}
  C recurrent: {network.architecture: recurrent}
  D designed modular: {network.architecture: designed_modular}
  E emergent modular: {network.architecture: emergent_modular}
grid:
  faults_end: [true, false]       # false is the paper's literal rule; every test fails a fault
  grasp_window: [1, 0.3333]       # as measured, or a third as long and as wide
  network.weight_limit: [10, 5]
tests:
  as_trained: [grasp_window]
report:
  measure: best_success   # Figure 2: the share of the best individual's 15 epochs that end in a release
  generations: [99, 199, 299, 399, 499, 599, 699, 799, 899, 999]
  threshold: 0.8          # ours: 12 epochs of the 15
