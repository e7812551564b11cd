# The recommended recipe for the garbage-collecting Khepera.
base: khepera_nolfi
episodes: 60
shared_episodes: true
steps: 400
