# One recipe for any Gymnasium environment: give it as env=NAME.
task: gym
solved_at: task         # the environment's own, if it has one
max_steps: 8000000
max_seconds: 300
generations: 100000     # one of the three keys above ends it sooner
population: 24
episodes: 2
test_episodes: 100
network:
  architecture: mlp
  hidden: 8
  weight_limit: 10
search:
  algorithm: cmaes
  sigma: 0.2
selection:
  candidates: 8
  episodes: 10
stages:
  - {from: 170, episodes: 4}  # only cheap episodes get this far, and by then two no longer tell genomes apart
