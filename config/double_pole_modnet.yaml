# ModNet on the double pole without velocities, with its topology free to change.
task: double_pole
generations: 2000
population: 24
episodes: 1             # every episode is the same
target: 100000
selection: {candidates: 1, episodes: 1}
test_episodes: 1
network:
  architecture: modnet
  pool: feedback
  slopes: false
  time_constants: false
search:
  algorithm: modnet
  tournament: 20
  mutation: 0.4
  restructure: 0.1
  patience: 8
