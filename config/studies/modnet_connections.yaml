# How much error does each connection remove? NSGA-II on ModNet, which is given no structure.
base: cartpole
seeds: 10
generations: 300
search:
  algorithm: nsga2
  maximise: error       # the task's term, which is 1 for no error and 0 for falling at once
  minimise: connections
