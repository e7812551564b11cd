"""Double pole balancing without velocities, as in Gomez, Schmidhuber and Miikkulainen, JMLR 9 (2008)."""

from dataclasses import dataclass
from math import radians
from typing import ClassVar, TypeAlias

from modevo_ros.files.schema import setting
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import Lanes, to_lanes, where
from modevo_ros.kernels.layout import Rows, View
from modevo_ros.kernels.maths import clip, cos, sin
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.cartpole.scene import cartpole_shapes
from modevo_ros.tasks.regulation import Freedom, Regulation, measures_of, within
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally
from modevo_ros.tasks.task import Episode

# All as published.
GRAVITY = 9.8
CART_MASS = 1.0
LONG_POLE, SHORT_POLE = (0.1, 0.5), (0.01, 0.05)  # mass and half-length
CART_FRICTION, HINGE_FRICTION = 0.0005, 0.000002
MIN_FORCE, MAX_FORCE = 10 / 256, 10.0
POSITION_BOUND, ANGLE_BOUND = 2.4, radians(36)
START_ANGLE = radians(4)
TICK, TICKS = 0.01, 2

Triple: TypeAlias = tuple[Lanes, Lanes, Lanes]
"""A value for the cart, the long pole and the short pole."""


class State(Episode):
    """The cart and the two poles, and the sums for the score, in SI units."""

    position: Lanes
    long_angle: Lanes  # positive leans towards +x
    short_angle: Lanes
    speed: Lanes
    long_spin: Lanes
    short_spin: Lanes
    position_squares: Lanes
    long_angle_squares: Lanes
    short_angle_squares: Lanes


@inline
def _pole(pole: tuple[float, float], angle: Lanes, spin: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return one pole's four terms in the equations of motion.

    They are its effective force and its effective mass on the cart, its angular acceleration on a still cart, and how
    much each m/s² of the cart takes off that.
    """
    mass, half_length = pole
    sine, cosine = sin(angle), cos(angle)
    falling = GRAVITY * sine - HINGE_FRICTION / (mass * half_length) * spin
    force = mass * (half_length * spin * spin * sine - 0.75 * cosine * falling)
    return force, mass * (1.0 - 0.75 * cosine * cosine), 0.75 / half_length * falling, 0.75 / half_length * cosine


@inline
def _accelerations(force: Lanes, place: Triple, rate: Triple) -> Triple:
    long_force, long_mass, long_falling, long_lever = _pole(LONG_POLE, place[1], rate[1])
    short_force, short_mass, short_falling, short_lever = _pole(SHORT_POLE, place[2], rate[2])
    friction = CART_FRICTION * (to_lanes(rate[0] > 0.0) - to_lanes(rate[0] < 0.0))
    cart = (force - friction + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    return cart, long_falling - long_lever * cart, short_falling - short_lever * cart


@inline
def _plus(start: Triple, factor: float, change: Triple) -> Triple:
    return start[0] + factor * change[0], start[1] + factor * change[1], start[2] + factor * change[2]


@inline
def _runge_kutta(force: Lanes, place: Triple, rate: Triple) -> tuple[Triple, Triple]:
    """Return the positions and their rates after one tick of the classical fourth-order method."""
    next_place, next_rate, trial_place, trial_rate = place, rate, place, rate
    for weight, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
        change = _accelerations(force, trial_place, trial_rate)
        next_place, next_rate = _plus(next_place, weight * TICK, trial_rate), _plus(next_rate, weight * TICK, change)
        trial_place, trial_rate = _plus(place, reach * TICK, trial_rate), _plus(rate, reach * TICK, change)
    return next_place, next_rate


@dataclass(frozen=True)
class DoublePole(Regulation):
    """Balance two poles on one cart. Every episode is the same, and its fitness is the number of steps survived."""

    name: ClassVar[str] = "double_pole"
    freedoms: ClassVar[tuple[Freedom, ...]] = (
        Freedom("position", "m", POSITION_BOUND, span=POSITION_BOUND),
        Freedom("long_angle", "rad", ANGLE_BOUND, span=ANGLE_BOUND),
        Freedom("short_angle", "rad", ANGLE_BOUND, span=ANGLE_BOUND),
    )
    measures: ClassVar[tuple[str, ...]] = measures_of(freedoms)
    weights: ClassVar[dict[str, float]] = {"steps": 1.0}
    deterministic: ClassVar[bool] = True

    steps: int = setting(100_000, "Control steps that solve the task.", low=1, high=1_000_000)

    @property
    def period(self) -> float:
        return TICK * TICKS

    @property
    def outputs(self) -> Ports:
        return (Port("force", "N", -MAX_FORCE, MAX_FORCE),)

    @stage
    def reset(self, s: State) -> None:
        s.long_angle = START_ANGLE

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        observation[0], observation[1], observation[2] = s.position, s.long_angle, s.short_angle

    @stage
    def act(self, s: State, action: Rows) -> None:
        size = clip(abs(action[0]), MIN_FORCE, MAX_FORCE)
        force = where(action[0] < 0.0, -size, size)
        place, rate = (s.position, s.long_angle, s.short_angle), (s.speed, s.long_spin, s.short_spin)
        for _ in range(TICKS):
            place, rate = _runge_kutta(force, place, rate)
        s.position, s.long_angle, s.short_angle = place
        s.speed, s.long_spin, s.short_spin = rate

    @stage
    def referee(self, s: State) -> None:
        s.position_squares += s.position * s.position
        s.long_angle_squares += s.long_angle * s.long_angle
        s.short_angle_squares += s.short_angle * s.short_angle
        upright = within(s.long_angle, ANGLE_BOUND) & within(s.short_angle, ANGLE_BOUND)
        s.done = ~(upright & within(s.position, POSITION_BOUND))

    def terms(self, tally: Tally) -> NamedValues:
        return {"steps": self.steps_survived(tally)}

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        poles = [(LONG_POLE[1], state.long_angle), (SHORT_POLE[1], state.short_angle)]
        return cartpole_shapes(state.position, POSITION_BOUND, poles)
