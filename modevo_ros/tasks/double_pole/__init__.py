"""Two poles on one cart, without velocities."""
