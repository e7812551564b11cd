"""Balance a pole at the middle of a rail, from position and angle alone (Doncieux and Meyer, section 2.1)."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.kernels.chance import spread, uniform_where
from modevo_ros.kernels.compiling import stage
from modevo_ros.kernels.lanes import Lanes, where
from modevo_ros.kernels.layout import Rows, View
from modevo_ros.kernels.maths import any_lane, clip, cos, maximum, sin
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.cartpole.scene import cartpole_shapes
from modevo_ros.tasks.physics import GRAVITY
from modevo_ros.tasks.regulation import Alarm, Freedom, Regulation, measures_of, rings, within
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Episode

POSITION_BOUND, ANGLE_BOUND = 2.0, 0.2  # the paper's

# The paper gives no constants; these are the usual ones. The pole is a uniform rod, and nothing has friction.
CART_MASS, POLE_MASS = 1.0, 0.1
HALF_LENGTH = 0.5
MAX_FORCE = 10.0
PERIOD = 0.02

# Ours: the pole is at rest if it stays within a twentieth of its bound for the last second.
REST_STEPS, REST_ANGLE = 50, 0.01


class State(Episode):
    """The cart and the pole, and the sums for the score, in SI units."""

    position: Lanes
    speed: Lanes
    angle: Lanes  # positive leans towards +x
    spin: Lanes
    cart_mass: Lanes
    pole_mass: Lanes
    strength: Lanes  # the force delivered, over the force asked for
    disturbance: Alarm
    position_squares: Lanes
    angle_squares: Lanes
    last_swing: Lanes  # the largest angle in the last `REST_STEPS`


@dataclass(frozen=True)
class Start:
    """The cart and pole start still, evenly within these bounds."""

    position: float = setting(1.0, "From the rail's middle, m.", low=0, high=POSITION_BOUND)
    angle: float = setting(0.1, "From upright, rad.", low=0, high=ANGLE_BOUND)


@dataclass(frozen=True)
class Disturbance:
    """Evenly spaced jumps of the position and the angle, as in the paper's Figure 2. The sizes are ours."""

    interval: int = setting(250, "Steps between disturbances.", low=1, high=1_000_000)
    position: float = setting(0.5, "The cart jumps by up to this, m.", low=0, high=POSITION_BOUND)
    angle: float = setting(0.05, "The pole jumps by up to this, rad.", low=0, high=ANGLE_BOUND)


@dataclass(frozen=True)
class Variation:
    """Each value is drawn afresh for an episode, evenly within its bounds. The test protocol has none."""

    cart_mass: float = setting(0.0, "The cart is heavier or lighter by up to this share.", low=0, high=0.9)
    pole_mass: float = setting(0.0, "The pole is heavier or lighter by up to this share.", low=0, high=0.9)
    motor: float = setting(0.0, "The motor is stronger or weaker by up to this share.", low=0, high=0.9)


@dataclass(frozen=True)
class Cartpole(Regulation):
    """A force on the cart must keep the pole upright and the cart near the middle, through disturbances."""

    name: ClassVar[str] = "cartpole"
    freedoms: ClassVar[tuple[Freedom, ...]] = (
        Freedom("position", "m", POSITION_BOUND, span=POSITION_BOUND),
        Freedom("angle", "rad", ANGLE_BOUND, span=ANGLE_BOUND),
    )
    measures: ClassVar[tuple[str, ...]] = ("last_swing", *measures_of(freedoms))
    worlds: ClassVar = {**Regulation.worlds, "pybullet": "modevo_ros.bullet.cartpole:CartpoleWorld"}

    start: Start = field(default_factory=Start)
    disturbance: Disturbance = field(default_factory=Disturbance)
    variation: Variation = field(default_factory=Variation)

    @property
    def period(self) -> float:
        return PERIOD

    @property
    def outputs(self) -> Ports:
        return (Port("force", "N", -MAX_FORCE, MAX_FORCE),)

    @stage
    def reset(self, s: State) -> None:
        s.position = spread(s.random, self.start.position)
        s.angle = spread(s.random, self.start.angle)
        s.cart_mass = CART_MASS * (1.0 + spread(s.random, self.variation.cart_mass))
        s.pole_mass = POLE_MASS * (1.0 + spread(s.random, self.variation.pole_mass))
        s.strength = 1.0 + spread(s.random, self.variation.motor)

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        observation[0], observation[1] = s.position, s.angle

    @stage
    def act(self, s: State, action: Rows) -> None:
        """Take one leapfrog step, which is second-order for a single evaluation of the forces."""
        angle = s.angle + PERIOD / 2 * s.spin
        sine, cosine = sin(angle), cos(angle)
        force = s.strength * clip(action[0], -MAX_FORCE, MAX_FORCE)
        pole_force = s.pole_mass * sine * (HALF_LENGTH * s.spin * s.spin - 0.75 * GRAVITY * cosine)
        acceleration = (force + pole_force) / (s.cart_mass + s.pole_mass * (1.0 - 0.75 * cosine * cosine))
        s.spin += 0.75 * PERIOD / HALF_LENGTH * (GRAVITY * sine - acceleration * cosine)
        s.angle = angle + PERIOD / 2 * s.spin
        s.position += PERIOD * s.speed + PERIOD**2 / 2 * acceleration
        s.speed += PERIOD * acceleration

    @stage
    def referee(self, s: State) -> None:
        jump = self.disturbance
        disturbed = rings(s.disturbance, s, jump.interval, jump.interval, self.steps)
        if any_lane(disturbed):
            s.position += disturbed * uniform_where(s.random, disturbed, -jump.position, jump.position)
            s.angle += disturbed * uniform_where(s.random, disturbed, -jump.angle, jump.angle)
        s.position_squares += s.position * s.position
        s.angle_squares += s.angle * s.angle
        s.last_swing = where(s.steps > self.steps - REST_STEPS, maximum(abs(s.angle), s.last_swing), 0.0)
        s.done = ~(within(s.position, POSITION_BOUND) & within(s.angle, ANGLE_BOUND))

    def figures(self, tally: Tally) -> NamedValues:
        swing = np.where(self.survived(tally), tally["last_swing"], ANGLE_BOUND)
        return super().figures(tally) | {"last_swing_rad": swing, "at_rest": swing < REST_ANGLE}

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        return cartpole_shapes(state.position, POSITION_BOUND, [(HALF_LENGTH, state.angle)])
