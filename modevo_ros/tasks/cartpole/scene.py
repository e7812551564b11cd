"""How the cartpole is drawn, in any world. The origin is on the floor, under the rail's middle."""

import math

from modevo_ros.tasks.scene import Color, Shape, turned

RAIL_HEIGHT = 0.1
CART_SIZE = (0.3, 0.16, 0.12)
POLE_WIDTH = 0.03

RAIL: Color = (0.55, 0.52, 0.48, 1.0)
CART: Color = (0.16, 0.44, 0.62, 1.0)
POLES: tuple[Color, ...] = ((0.95, 0.62, 0.13, 1.0), (0.88, 0.16, 0.2, 1.0))
TARGET: Color = (0.0, 0.62, 0.45, 1.0)


def cartpole_shapes(position: float, bound: float, poles: list[tuple[float, float]]) -> list[Shape]:
    """Return a cart at `position` on a rail that is marked at 0 and ±`bound`, all in metres.

    `poles` has the half-length in metres and the angle in radians of each pole.
    """
    shapes = [Shape("box", "robot", (position, 0.0, RAIL_HEIGHT), size=CART_SIZE, color=CART)]
    for index, (half_length, angle) in enumerate(poles):
        in_front = -(CART_SIZE[1] + POLE_WIDTH) / 2 - index * POLE_WIDTH
        middle = (position + half_length * math.sin(angle), in_front, RAIL_HEIGHT + half_length * math.cos(angle))
        size = (POLE_WIDTH, POLE_WIDTH, 2 * half_length)
        shapes.append(Shape("cylinder", "robot", middle, turned(0.0, angle), size, color=POLES[index]))
    shapes.append(Shape("box", "robot", (0.0, 0.0, 0.02), size=(2 * bound, 0.04, 0.04), color=RAIL))
    for x, color in ((-bound, RAIL), (0.0, TARGET), (bound, RAIL)):
        shapes.append(Shape("box", "marks", (x, 0.12, RAIL_HEIGHT), size=(0.02, 0.02, 2 * RAIL_HEIGHT), color=color))
    return shapes
