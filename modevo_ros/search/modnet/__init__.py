"""ModNet's genetic algorithm. Its operators are routines (kernels/values) that return new, immutable chromosomes."""
