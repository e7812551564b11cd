# Every setting of the modevo run in this folder.
task: khepera
network:
  architecture: emergent_modular
  weight_limit: 50.0
  modules: 2
  memory: 2
search:
  algorithm: strategy
  sigma: 0.02
  rate: 0.006
seed: 1
generations: 3
population: 6
islands: 2
episodes: 2
shared_episodes: false
evaluator: native
target: null
ancestor: null
stages:
- from: 2
  goal: 2
- from: 4
  islands: 1
selection:
  candidates: 2
  episodes: 2
test_episodes: 4
steps: 300
score:
  released: 1.0
  picked: 0.0625
  fault: 0.0
  time: 0.0
goal: 1
plant: true
arena:
  width: 0.6
  height: 0.35
  cylinders: 5
  clearance: 0.06
sensors:
  noise: 0.03
  wall_table: null
  cylinder_table: null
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
