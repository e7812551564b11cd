"""The lenticular blimp."""
