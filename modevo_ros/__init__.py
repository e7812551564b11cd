"""Evolve small modular neural controllers and put them on robots."""
