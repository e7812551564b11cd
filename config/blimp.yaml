# ModNet on the blimp, starting from the paper's connectivity pattern and a pool of lead modules.
task: blimp
generations: 300
population: 100
episodes: 32
score: {tracking: 1}          # the paper's fitness divides altitude by 100 m, and so all but ignores it
stages:
  - {from: 280, episodes: 128}  # the last contenders differ by parts in a thousand
selection: {candidates: 1}    # the last stage has ranked them already
network:
  architecture: modnet
  pool: lead
  pattern: blimp
  updates: 2                  # an error crosses both connections of a lead module within one control step
search:
  algorithm: modnet
  tournament: 20
  mutation: 0.02
