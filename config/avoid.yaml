# Explore without collisions. For another robot, add profile=thymio or the path of your own profile.
task: avoid
profile: khepera
generations: 700
population: 100
episodes: 6
shared_episodes: false
steps: 600
arena:
  cylinders: 3
network:
  architecture: emergent_modular
  weight_limit: 20
search:
  algorithm: strategy
variation:
  reach: 0.004
  bearing: 0.05
  falloff: 0.2
  noise: 0.03
  wheel_gain: 0.05
  slip: 0.05
  delay: 1
