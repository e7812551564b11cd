# Nolfi (1997), section 3.1: five architectures, ten runs of 1,000 generations each.
base: khepera_nolfi
seeds: 10
conditions:
  A feedforward: {network.architecture: feedforward}
  B hidden: {network.architecture: hidden}
  C recurrent: {network.architecture: recurrent}
  D designed modular: {network.architecture: designed_modular}
  E emergent modular: {network.architecture: emergent_modular}
tests:
  pybullet: 5             # arenas for each champion, in place of the robot of Figure 3
report:
  measure: best_success   # Figure 2: the share of the best individual's 15 epochs that end in a release
  generations: [99, 199, 299, 399, 499, 599, 699, 799, 899, 999]
  threshold: 0.8          # ours: 12 epochs of the 15
