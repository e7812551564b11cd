# Every setting of the modevo run in this folder.
task: khepera
network:
  architecture: emergent_modular
  weight_limit: 10.0
  modules: 2
  memory: 0
search:
  algorithm: genetic
  parents: 0.2
  mutation: 0.02
  crossover: 0.0
seed: 1
generations: 3
population: 6
islands: 1
episodes: 2
shared_episodes: false
evaluator: native
target: null
ancestor: null
stages: []
selection:
  candidates: 2
  episodes: 2
test_episodes: 4
steps: 200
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
  reach: 0.0
  surface: 0.0
  bearing: 0.0
  width: 0.0
  falloff: 0.0
  lumps: 0.0
  noise: 0.0
  wheel_gain: 0.0
  slip: 0.0
  delay: 0.0
  body: 0.0
  grasp: 0.0
