# A small recurrent network on the blimp.
task: blimp
network:
  architecture: mlp
  recurrent: true
  bias: false
