"""Two tasks for any wheeled robot that has a profile: `avoid` and `discriminate`."""
