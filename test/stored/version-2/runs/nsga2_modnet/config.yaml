# Every setting of the modevo run in this folder. Format version 2.
task: maze
network:
  architecture: modnet
  slopes: true
  time_constants: true
  bias: null
  updates: 1
  max_modules: 32
  max_hidden: 4
  pattern: []
  pool:
  - name: p
    inputs:
    - in
    outputs:
    - out
    connections:
    - from: in
      to: out
  - name: p_same
    inputs:
    - in
    outputs:
    - a
    - b
    connections:
    - from: in
      to:
      - a
      - b
  - name: p_opposite
    inputs:
    - in
    outputs:
    - a
    - b
    connections:
    - from: in
      to:
      - a
      - -b
  - name: i
    inputs:
    - in
    outputs:
    - out
    hidden:
    - sum
    connections:
    - from: in
      to: sum
    - from: sum
      to: sum
    - from: sum
      to: out
  - name: i_same
    inputs:
    - in
    outputs:
    - a
    - b
    hidden:
    - sum
    connections:
    - from: in
      to: sum
    - from: sum
      to: sum
    - from: sum
      to:
      - a
      - b
  - name: i_opposite
    inputs:
    - in
    outputs:
    - a
    - b
    hidden:
    - sum
    connections:
    - from: in
      to: sum
    - from: sum
      to: sum
    - from: sum
      to:
      - a
      - -b
  - name: d
    inputs:
    - in
    outputs:
    - out
    hidden:
    - past
    connections:
    - from: in
      to: out
    - from: in
      to: past
    - from: past
      to: out
  - name: d_same
    inputs:
    - in
    outputs:
    - a
    - b
    hidden:
    - past
    connections:
    - from: in
      to:
      - a
      - b
    - from: in
      to: past
    - from: past
      to:
      - a
      - b
  - name: d_opposite
    inputs:
    - in
    outputs:
    - a
    - b
    hidden:
    - past
    connections:
    - from: in
      to:
      - a
      - -b
    - from: in
      to: past
    - from: past
      to:
      - a
      - -b
  - name: unspecified
    inputs:
    - in
    outputs:
    - out
search:
  algorithm: nsga2
  breeding:
    operator: modnet
    crossover: 0.6
    mutation: 0.1
    creep: true
    restructure: 0.3
    reshape: 0.1
    override: 0.005
    group: 0.01
  maximise:
  - y
  minimise:
  - connections
  rescore: false
  descriptors: []
  neighbours: 15
  remembered: 1000
seed: 1
generations: 3
population: 6
islands: 1
episodes: 1
shared_episodes: true
evaluator: native
target: null
solved_at: null
max_steps: null
max_seconds: null
ancestor: null
stages: []
selection:
  candidates: 1
  episodes: 1
test: {}
test_episodes: 1
steps: 30
score:
  energy: -1.0
  distance: 0.0
stop_at_target: false
