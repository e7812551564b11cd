"""The parts of a task for a round robot on two wheels: an arena, a robot's profile, its sensors and its motion."""
