# The protocol of Nolfi (1997), section 2.3, with architecture E.
task: khepera
generations: 1000
population: 100
episodes: 15            # the paper's epochs
shared_episodes: false  # each robot has its own random arenas
steps: 200
network:
  architecture: emergent_modular
search:
  algorithm: genetic
  parents: 0.2          # the best 20 leave 5 copies each
  mutation: 0.02
  crossover: 0
