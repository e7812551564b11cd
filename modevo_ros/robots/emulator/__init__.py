"""A Khepera's serial protocol, served over the PyBullet arena: for rehearsing without hardware."""
