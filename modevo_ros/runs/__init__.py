"""Configs, the generation loop, run folders and test results."""
