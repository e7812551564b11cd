"""Measure a Khepera's infrared sensors as Nolfi did: a full turn before an object, at each of a row of distances."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modevo_ros.errors import ModevoError
from modevo_ros.files.schema import setting
from modevo_ros.kernels.layout import Floats
from modevo_ros.robots.khepera import protocol
from modevo_ros.robots.khepera.protocol import ReplyError
from modevo_ros.robots.khepera.robot import TRIES, Connection, KheperaRobot
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.samples import Samples

# Ours.
LEAST_RESPONSE = 0.2  # of the front sensors, over their far reading, when the robot touches the object
WIDEST_HOLE = math.radians(15)  # between two readings of a turn
SPARE_TIME = 2.0  # a turn may take this many times its due


@dataclass(frozen=True)
class CalibrationSettings(Connection):
    """The settings of `modevo calibrate`. The defaults are the grid of Nolfi's tables."""

    angles: int = setting(180, "Angles in a turn.", low=8, high=720)
    distances: int = setting(20, "Turns, each further from the object.", low=2, high=100)
    first_gap: float = setting(0.005, "From the robot's rim to the object in the first turn, m.", low=0.002, high=0.05)
    gap_step: float = setting(0.002, "Between turns, m.", low=0.0005, high=0.02)
    speed: float = setting(0.016, "Of the wheels while turning, m/s.", low=protocol.SPEED_UNIT, high=body.MAX_SPEED)
    wheel_base: float = setting(body.WHEEL_BASE, "Correct it if a turn is not 360°, m.", low=0.04, high=0.08)


def measure(robot: KheperaRobot, survey: CalibrationSettings, progress: Callable[[], object] = lambda: None) -> Samples:
    """Return the readings of the object ahead, at each of the survey's distances and angles.

    The robot must touch the object and face it squarely. `progress` is called after each turn.

    Turns alternate in direction, so that the cable does not wind up and an error in the wheel base does not add up.
    """
    turn = round(math.pi * survey.wheel_base / protocol.TICK)
    try:
        if robot.gripper_version:
            robot.finish(robot.stow())
        _check_facing(robot)
        start, blocks = robot.counters(TRIES), []

        def ahead() -> int:
            return sum(protocol.wrapped(now - zero) for now, zero in zip(robot.counters(TRIES), start, strict=True))

        def place(gap: float, turned: int) -> list[int]:
            back = round(gap / protocol.TICK)
            return [start[0] - back - turned, start[1] - back + turned]

        for distance in range(survey.distances):
            gap, outward = survey.first_gap + distance * survey.gap_step, distance % 2 == 0
            robot.finish(robot.go_to(place(gap, 0 if outward else turn)))
            before = ahead()
            blocks.append(_turn(robot, survey, place(gap, 0), turn, outward))
            # If one wheel ran faster, the robot went round a tiny circle and is back where it was.
            crept = round((ahead() - before) / 2)
            start = tuple(count + crept for count in start)
            robot.finish(robot.go_to(place(gap, turn if outward else 0)))
            progress()
    except ReplyError as error:
        raise ModevoError(f"{robot.link.port.name}: {error}, time after time. Check the cable and power.") from None
    return Samples(np.array(blocks), survey.first_gap, survey.gap_step)


def _check_facing(robot: KheperaRobot) -> None:
    readings = robot.proximity(TRIES)
    ahead, behind = min(readings[2:4]), max(readings[6:])
    if ahead < behind + LEAST_RESPONSE:
        raise ModevoError(
            f"The two front sensors read {ahead:.2f} and the back ones {behind:.2f}, so the robot is not touching an "
            "object ahead with clear floor behind it. Place it so, and run the command again."
        )


def _turn(robot: KheperaRobot, survey: CalibrationSettings, facing: list[int], turn: int, outward: bool) -> Floats:
    """Make one full turn on the spot, and return its readings, of shape (angles, sensors).

    Turning anticlockwise by an angle puts the object that far clockwise.
    """

    def share_turned() -> float:
        left, right = (protocol.wrapped(now - zero) for now, zero in zip(robot.counters(), facing, strict=True))
        return (right - left) / (2 * turn)

    clock, speed = robot.link.clock, survey.speed if outward else -survey.speed
    deadline = clock.monotonic() + SPARE_TIME * turn * protocol.TICK / survey.speed
    shares, rows, before = [], [], None
    robot.link.ask(protocol.set_speeds(-speed, speed), TRIES)
    try:
        while before is None or (before < 1 if outward else before > 0):
            if clock.monotonic() > deadline:
                raise ModevoError("The robot did not complete a turn. Check its battery, wheels and cable.")
            try:
                before = share_turned() if before is None else before
                row, after = robot.proximity(), share_turned()
            except ReplyError:
                before = None
                continue
            shares.append((before + after) / 2)
            rows.append(row)
            before = after
    finally:
        robot.halt()
    return _on_grid(np.array(shares), np.array(rows), survey.angles)


def _on_grid(shares: np.ndarray, rows: np.ndarray, angles: int) -> Floats:
    """Return the mean of the readings nearest to each angle, and interpolate for an angle that has none."""
    around = np.sort(shares % 1)
    if not len(around) or 2 * math.pi * np.diff(around, append=around[0] + 1).max() > WIDEST_HOLE:
        raise ModevoError("Too few readings came in a turn. Check the cable, or lower `speed`.")
    cells, cell_of_row, counts = np.unique(np.rint(shares * angles) % angles, return_inverse=True, return_counts=True)
    means = (np.bincount(cell_of_row, column) / counts for column in rows.T)
    return np.array([np.interp(np.arange(angles), cells, mean, period=angles) for mean in means], np.float32).T
