# Tunes the blimp's PID baseline: one loop for each degree of freedom. Its champion is blimp.json.
task: blimp
generations: 200
population: 100
episodes: 16
score: {tracking: 1}
network:
  architecture: pid
  weight_limit: 100
  derivative_steps: 50
  loops:
    - {input: pitch, outputs: {fore: 1, aft: -1}}
    - {input: roll, outputs: {left: -1, right: 1}}
    - {input: altitude, outputs: {fore: -1, aft: -1, left: -1, right: -1}}
    - {input: forward, outputs: {thrust_left: -1, thrust_right: -1}}
    - {input: sideways, outputs: {side: -1}}
search:
  algorithm: cmaes
  sigma: 0.05
