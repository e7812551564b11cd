# ModNet on the blimp, starting from the paper's connectivity pattern and a pool of lead modules.
task: blimp
generations: 200
population: 100
episodes: 16
score: {tracking: 1}    # the paper's fitness divides altitude by 100 m, and so all but ignores it
network:
  architecture: modnet
  pool: lead
  pattern: blimp
search:
  algorithm: modnet
  mutation: 0.05
