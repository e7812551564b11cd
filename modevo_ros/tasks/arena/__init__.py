"""A round, wheeled robot with infrared sensors among walls and cylinders: the parts that tasks there share."""
