# A small recurrent network on the cartpole.
task: cartpole
network:
  architecture: mlp
  recurrent: true
  bias: false
