# The recommended recipe for the garbage-collecting Khepera: made to work outside its simulator.
task: khepera
generations: 2000
population: 200
islands: 8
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
  # From one release to a whole arena, where a fault or a dead end costs all that would follow.
  - from: 1000
    islands: 4
    goal: 1000          # all the cylinders, however many
    steps: 2000
    plant: false
    score: {fault: -3, time: -0.5}
  - from: 1300
    islands: 1
    episodes: 4
