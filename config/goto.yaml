# Drive to a goal, trained in random rooms. Add arena.map=room.yaml for your own, and profile= for another robot.
task: goto
profile: turtlebot3
generations: 900
population: 128
islands: 8          # now and then a start settles on ignoring its sensors
episodes: 4
shared_episodes: false
score: {crowding: -0.3, wobble: -0.3}  # a margin and smooth steering carry over to a real robot
network:
  architecture: mlp
  hidden: 6
  recurrent: true
  weight_limit: 10
search:
  algorithm: strategy
  sigma: 0.03
  rate: 0.01
selection:
  episodes: 1000
variation:
  reach: 0.01
  bearing: 0.05
  falloff: 0.1
  wheel_gain: 0.05
  slip: 0.05
  delay: 1
  body: 0.005
stages:
  - {from: 150, islands: 3}
  - {from: 400, islands: 1}
