"""Hold a lenticular blimp level over a target that moves, in a turning wind (Doncieux and Meyer, section 2.2)."""

from dataclasses import dataclass, field
from math import pi
from typing import ClassVar

import numpy as np

from modevo_ros.files.schema import setting
from modevo_ros.kernels.chance import spread, uniform_where
from modevo_ros.kernels.compiling import inline, stage
from modevo_ros.kernels.lanes import sqrt, where
from modevo_ros.kernels.layout import Rows, View
from modevo_ros.kernels.maths import any_lane, atan2, cos, sin
from modevo_ros.networks.ports import Port, Ports
from modevo_ros.tasks.blimp import flight, hull
from modevo_ros.tasks.blimp.scene import blimp_shapes
from modevo_ros.tasks.blimp.state import MOTOR_COUNT, State
from modevo_ros.tasks.regulation import Freedom, Regulation, measures_of, rings, within
from modevo_ros.tasks.scene import Shape
from modevo_ros.tasks.tally import NamedValues, Tally

TILT_BOUND, POSITION_BOUND, ALTITUDE_BOUND = 0.7, 20.0, 100.0  # the paper's
# Ours: about the largest deviations of a good flight. Divided by its bound, a metre of altitude would be no signal.
TILT_SPAN, POSITION_SPAN, ALTITUDE_SPAN = 0.2, 5.0, 3.0
START_ALTITUDE = 10.0  # only for display: there is no ground

# The first step and the interval. In the paper's 1,000 steps the target moves once, its altitude twice, and the
# wind turns several times. When they do is ours.
TARGET_MOVES, ALTITUDE_MOVES, WIND_TURNS = (300, 1000), (200, 400), (200, 200)


@dataclass(frozen=True)
class Start:
    """The blimp starts still, on its target, with any heading."""

    tilt: float = setting(0.2, "Pitch and roll are each within ± this, rad.", low=0, high=TILT_BOUND)
    ballast: float = setting(1.0, "It is heavier or lighter than the air by up to this, kg.", low=0, high=20)


@dataclass(frozen=True)
class Moves:
    """How far the target jumps."""

    distance: float = setting(4.0, "The target jumps this far in any direction, m.", low=0, high=POSITION_BOUND)
    climb: float = setting(2.0, "The target altitude jumps this far up or down, m.", low=0, high=ALTITUDE_BOUND)


@dataclass(frozen=True)
class Wind:
    """A level and uniform wind, which blows from any direction at first."""

    speed: float = setting(1.5, "Its speed, m/s. The hull turns unstable near 2.5.", low=0, high=10)
    turn: float = setting(pi / 2, "Each turn is by up to this, rad.", low=0, high=3.1416)


@dataclass(frozen=True)
class Variation:
    """Each value is drawn afresh for an episode, evenly within its bounds. The test protocol has none."""

    mass: float = setting(0.0, "Up to this much more ballast error, kg.", low=0, high=20)
    wind: float = setting(0.0, "The wind is faster or slower by up to this share.", low=0, high=1)
    motor: float = setting(0.0, "Each motor is stronger or weaker by up to this share.", low=0, high=0.9)


@dataclass(frozen=True)
class Blimp(Regulation):
    """Seven motors must hold the blimp's pitch, roll, altitude and position at their targets."""

    name: ClassVar[str] = "blimp"
    freedoms: ClassVar[tuple[Freedom, ...]] = (
        Freedom("pitch", "rad", TILT_BOUND, TILT_SPAN),
        Freedom("roll", "rad", TILT_BOUND, TILT_SPAN),
        Freedom("altitude", "m", ALTITUDE_BOUND, ALTITUDE_SPAN),
        Freedom("forward", "m", POSITION_BOUND, POSITION_SPAN),
        Freedom("sideways", "m", POSITION_BOUND, POSITION_SPAN),
    )
    measures: ClassVar[tuple[str, ...]] = measures_of(freedoms)
    worlds: ClassVar = {**Regulation.worlds, "pybullet": "modevo_ros.bullet.blimp:BlimpWorld"}

    start: Start = field(default_factory=Start)
    moves: Moves = field(default_factory=Moves)
    wind: Wind = field(default_factory=Wind)
    variation: Variation = field(default_factory=Variation)

    @property
    def period(self) -> float:
        return hull.PERIOD

    @property
    def outputs(self) -> Ports:
        return tuple(Port(motor.name, "N", -motor.thrust, motor.thrust) for motor in hull.MOTORS)

    @stage
    def reset(self, s: State) -> None:
        s.position.z = s.target.z = START_ALTITUDE
        _draw_attitude(s, self.start.tilt)
        s.mass = hull.DISPLACED_MASS + spread(s.random, self.start.ballast) + spread(s.random, self.variation.mass)
        speed, direction = self.wind.speed * (1.0 + spread(s.random, self.variation.wind)), spread(s.random, pi)
        s.wind_x, s.wind_y = speed * cos(direction), speed * sin(direction)
        for motor in range(MOTOR_COUNT):
            s.strengths[motor] = 1.0 + spread(s.random, self.variation.motor)
        _measure(s)

    @stage
    def sense(self, s: State, observation: Rows) -> None:
        observation[0], observation[1], observation[2] = s.pitch, s.roll, s.altitude
        observation[3], observation[4] = s.forward, s.sideways

    @stage
    def act(self, s: State, action: Rows) -> None:
        flight.fly(s, action)

    @stage
    def referee(self, s: State) -> None:
        _move_target(self.moves, s, self.steps)
        _turn_wind(self.wind, s, self.steps)
        _measure(s)
        s.pitch_squares += s.pitch * s.pitch
        s.roll_squares += s.roll * s.roll
        s.altitude_squares += s.altitude * s.altitude
        s.forward_squares += s.forward * s.forward
        s.sideways_squares += s.sideways * s.sideways
        level = within(s.pitch, TILT_BOUND) & within(s.roll, TILT_BOUND)
        near = within(s.forward, POSITION_BOUND) & within(s.sideways, POSITION_BOUND)
        s.done = ~(level & near & within(s.altitude, ALTITUDE_BOUND))

    def figures(self, tally: Tally) -> NamedValues:
        distance = np.sqrt((tally["forward_squares"] + tally["sideways_squares"]) / tally.steps)
        return super().figures(tally) | {"rms_position_m": distance}

    def scene(self, state: View, observation: list[float]) -> list[Shape]:
        return blimp_shapes(state)


@inline
def _draw_attitude(s: State, tilt: float) -> None:
    """Set a random attitude, with any heading, and with pitch and roll within ± `tilt` radians.

    The angles that are drawn are the halves that a quaternion needs.
    """
    yaw, pitch, roll = spread(s.random, pi / 2), spread(s.random, tilt / 2), spread(s.random, tilt / 2)
    x, y, z, w = cos(pitch) * sin(roll), sin(pitch) * cos(roll), -sin(pitch) * sin(roll), cos(pitch) * cos(roll)
    along, across, q = cos(yaw), sin(yaw), s.attitude
    q.x, q.y, q.z, q.w = along * x - across * y, along * y + across * x, along * z + across * w, along * w - across * z


@inline
def _move_target(moves: Moves, s: State, limit: int) -> None:
    moving, climbing = rings(s.target_move, s, *TARGET_MOVES, limit), rings(s.altitude_move, s, *ALTITUDE_MOVES, limit)
    if any_lane(moving):
        direction = uniform_where(s.random, moving, -pi, pi)
        s.target.x += moving * moves.distance * cos(direction)
        s.target.y += moving * moves.distance * sin(direction)
    if any_lane(climbing):
        s.target.z += climbing * where(uniform_where(s.random, climbing, -1.0, 1.0) < 0.0, -moves.climb, moves.climb)


@inline
def _turn_wind(wind: Wind, s: State, limit: int) -> None:
    turning = rings(s.wind_turn, s, *WIND_TURNS, limit)
    if any_lane(turning):
        angle = uniform_where(s.random, turning, -wind.turn, wind.turn)
        along, across = where(turning, cos(angle), 1.0), where(turning, sin(angle), 0.0)
        s.wind_x, s.wind_y = along * s.wind_x - across * s.wind_y, across * s.wind_x + along * s.wind_y


@inline
def _measure(s: State) -> None:
    """Write the five deviations into the state, from the pose and the target."""
    nose, left, up = flight.axes(s.attitude)
    level = sqrt(nose[0] * nose[0] + nose[1] * nose[1])
    s.pitch, s.roll = atan2(-nose[2], level), atan2(left[2], up[2])
    x, y = (s.position.x - s.target.x) / level, (s.position.y - s.target.y) / level
    s.altitude = s.position.z - s.target.z
    s.forward, s.sideways = nose[0] * x + nose[1] * y, nose[0] * y - nose[1] * x
