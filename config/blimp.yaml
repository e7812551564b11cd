task: blimp
score: {tracking: 1}
network:
  architecture: modnet
  pattern: blimp
