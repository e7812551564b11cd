task: cartpole
network:
  architecture: modnet
