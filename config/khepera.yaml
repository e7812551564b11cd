# The recommended recipe for the garbage-collecting Khepera: made to work outside its simulator.
task: khepera
generations: 1460
population: 100
islands: 16
episodes: 2
shared_episodes: false
steps: 300
plant: false            # planted cylinders would lead many starts into a dead end: they come later
network:
  architecture: emergent_modular
  memory: 2
  weight_limit: 50
search:
  algorithm: strategy
selection:
  candidates: 1         # the average of recent centres, which holds up better than the centre itself
  episodes: 400         # on which islands are compared
variation:
  reach: 0.0025
  surface: 0.002
  bearing: 0.09
  width: 0.2
  falloff: 0.2
  lumps: 0.004
  noise: 0.04
  wheel_gain: 0.05
  slip: 0.01            # more would shake a robot out of a loop that it should learn to leave
  delay: 0.3
  body: 0.003
  grasp: 0.002
stages:
  - {from: 180, plant: true}
  # How good an island can get shows early, so many small ones start, and the worse ones are dropped.
  - {from: 350, islands: 8, goal: 2, steps: 500}
  # On to a whole arena, where a fault or a dead end costs all that would follow.
  - from: 600
    islands: 5
    goal: 1000          # all the cylinders, however many
    steps: 2000
    plant: false
    score: {fault: -3, time: -3}
    search: {rate: 0.01}
  - {from: 730, islands: 3}
  - {from: 850, islands: 2}
  # The best island alone, with smaller steps on more episodes.
  - from: 1070
    islands: 1
    episodes: 6
    search: {rate: 0.006}
