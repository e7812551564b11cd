"""The tasks' bodies and sensors in PyBullet: a second opinion that shares no dynamics with the search."""
