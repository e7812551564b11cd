# Does the garbage task go better when modules can be duplicated? Run it with --task examples/duplication.py.
base: khepera_nolfi
seeds: 10
generations: 300
network: {architecture: duplicating}
search: {algorithm: truncation}
conditions:
  one module: {search.breeding.duplication: 0}
  duplication: {}
