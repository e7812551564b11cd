task: gym
threshold: task
max_steps: 8000000
max_seconds: 300
generations: 100000
population: 48
episodes: 1
test_episodes: 100
network: {architecture: mlp, hidden: 16, weight_limit: 3}
search: {algorithm: cmaes, sigma: 0.33}
selection: {candidates: 8, episodes: 10}
stages:
  - {from: 300, episodes: 4}
