# MAP-Elites on Kheperax's maze, with the settings of its own example: a million evaluations, in 50 × 50 cells.
task: maze
generations: 488
population: 2048
episodes: 1             # every episode is the same
selection: {candidates: 1, episodes: 1}
test_episodes: 1
network:
  architecture: mlp
  hidden: 8
  activation: relu
  weight_limit: 10      # ours; Kheperax has none
search:
  algorithm: map_elites
  descriptors:
    - {name: x, low: 0, high: 1}
    - {name: y, low: 0, high: 1}
  cells: 50
  breeding:
    operator: gaussian
    sigma: 0.02         # of the weight limit: Kheperax's 0.2
