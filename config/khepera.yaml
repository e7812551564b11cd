# The recommended recipe for the garbage-collecting Khepera: made to work outside its simulator.
task: khepera
generations: 1560
population: 100
islands: 16
episodes: 2
shared_episodes: false
steps: 300
network:
  architecture: emergent_modular
  memory: 2
  weight_limit: 50
search:
  algorithm: strategy
selection:
  candidates: 2         # each last island's average of recent centres, which holds up better than the centre itself
  episodes: 400
variation:
  reach: 0.0025
  surface: 0.002
  bearing: 0.09
  width: 0.2
  falloff: 0.2
  lumps: 0.004
  noise: 0.04
  wheel_gain: 0.05
  slip: 0.05
  delay: 0.3
  body: 0.003
  grasp: 0.002
stages:
  # How good an island can get shows early, so many small ones start, and the worse ones are dropped.
  - from: 350
    islands: 8
  # From one release to a whole arena, where a fault or a dead end costs all that would follow.
  - from: 650
    islands: 5
    goal: 1000          # all the cylinders, however many
    steps: 2000
    plant: false
    score: {fault: -3, time: -0.5}
    search: {rate: 0.01}
  - from: 820
    islands: 2
  # Smaller steps, on more episodes. Both islands' leaders then race to be champion.
  - from: 1200
    episodes: 4
    search: {rate: 0.006}
