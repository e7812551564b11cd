"""ModNet's genetic algorithm. Its operators are kernels, which change a `GenomeRecord` in place."""
