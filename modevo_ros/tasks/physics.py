"""Constants that several tasks and worlds share."""

GRAVITY = 9.81  # m/s²
