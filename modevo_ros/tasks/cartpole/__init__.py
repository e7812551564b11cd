"""The cartpole without velocities."""
