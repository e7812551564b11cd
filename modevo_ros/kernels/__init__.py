"""The vocabulary of the native kernels: vectors of lanes, named memory and compilation."""
