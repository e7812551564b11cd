# Three ways to the maze's target, with one network, one operator and 204,800 evaluations each.
base: maze
seeds: 15
generations: 400
population: 512
stop_at_target: true
score: {energy: 0, distance: -1}
conditions:
  fitness alone: {search: {algorithm: nsga2, maximise: fitness}}
  novelty: {search: {algorithm: nsga2, maximise: novelty}}
  MAP-Elites: {}
report:
  threshold: -0.05      # a genome of that generation is within the target's radius
