"""The parts of an inspection that are for ModNet alone."""
