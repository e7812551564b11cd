"""Reading what users write, checking it against dataclasses, and writing without loss."""
