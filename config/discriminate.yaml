# Find the cylinder and stay by it. For another robot, add profile=thymio or the path of your own profile.
base: avoid
task: discriminate
generations: 1000
arena:
  cylinders: 1
