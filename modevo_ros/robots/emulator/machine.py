"""The emulated robot's motors and sensors in PyBullet, and the truth about what it did."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace

from modevo_ros.bullet.client import Client
from modevo_ros.bullet.collector import Collector, Events, small_robot_client
from modevo_ros.bullet.infrared import KHEPERA_RAYS, Infrared
from modevo_ros.robots.emulator.settings import Emulation, SensorChanges
from modevo_ros.runs.protocol import unseen_seeds
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.noise import SensorNoise
from modevo_ros.tasks.wheeled.plan import empty_rectangle

Pair = tuple[float, float]

# Ours.
POSITIONING_SPEED = 0.075  # m/s
POSITIONING_TIME = 0.03  # the time constant of the last stretch, s
CALIBRATION_ROOM = 1.0  # the side of an arena in which only one object is in sight, m
NEARLY_TOUCHING = 0.0002
FALL_TIME = 0.4  # before a cylinder that was let go is judged
QUIET_TIME = 0.5  # a contact after this long without one is a new collision


def _collector(client: Client, settings: Emulation) -> Collector:
    """Return the robot in the scene that the settings ask for."""
    room, rim = empty_rectangle(CALIBRATION_ROOM, CALIBRATION_ROOM), body.RADIUS + NEARLY_TOUCHING
    if settings.scene == "wall":
        return Collector(client, room, (CALIBRATION_ROOM / 2 - rim, 0.0, 0.0))
    if settings.scene == "cylinder":
        return Collector(client, room, (-rim - body.CYLINDER_RADIUS, 0.0, 0.0), [(0.0, 0.0)])
    arena = settings.arena
    task = Khepera(arena=replace(arena, cylinders=1) if arena.cylinders == 0 else arena)
    world = NativeWorld(task)
    world.reset(int(unseen_seeds(settings.seed, 1)[0]))
    robot, cylinders = world.state.robot, list(world.state.cylinders)[:-1][: arena.cylinders]
    places = [(cylinder.x, cylinder.y) for cylinder in cylinders]
    return Collector(client, task.plan, (robot.x, robot.y, robot.heading), places, version=int(world.state.room))


class Machine:
    """The emulated Khepera's body in its arena.

    `events` counts what has happened since `lay_out`, under the task's names, and `report` is called for each event.
    """

    def __init__(self, settings: Emulation, report: Callable[[str], None]) -> None:
        self.report, self.time = report, 0.0
        self.target: Pair | None = None
        self._client = small_robot_client()
        self.lay_out(settings)

    def lay_out(self, settings: Emulation) -> None:
        """Put everything in its place, as an operator would. The wheels' counters go on from where they were."""
        travelled = self.travel() if hasattr(self, "collector") else (0.0, 0.0)
        self.collector = _collector(self._client, settings)
        self.gripper, self._travelled = self.collector.gripper, travelled
        self.events: Counter[str] = Counter()
        touching = () if settings.scene == "arena" else (f"hit_{settings.scene}",)  # as it was set down: no collision
        self._last_contact = dict.fromkeys(touching, self.time)
        self._falling: dict[int, float] = {}
        self._held: int | None = None
        self.drive(0.0, 0.0)
        self.alter(settings.sensors, settings.seed)

    def alter(self, sensors: SensorChanges, seed: int) -> None:
        """Replace the infrared sensors with altered ones, whose noise comes from this seed."""
        rays = replace(
            KHEPERA_RAYS,
            reaches=tuple(reach + sensors.reach for reach in KHEPERA_RAYS.reaches),
            aims=tuple(aim + sensors.turn for aim in KHEPERA_RAYS.aims),
            length=KHEPERA_RAYS.length + max(sensors.reach, 0.0),
        )
        self._infrared, self._gain = Infrared(self.collector.robot, rays), sensors.gain
        self._noise = SensorNoise(len(rays.aims), sensors.noise, seed % 2**32)

    def proximity(self) -> list[float]:
        """Return the eight infrared readings, from 0 to 1, with noise."""
        return self._noise(self._gain * self._infrared.read()).tolist()

    def travel(self) -> Pair:
        """Return how far the left and the right wheel's rim have turned, in metres."""
        left, right = self.collector.robot.travel()
        return left + self._travelled[0], right + self._travelled[1]

    def drive(self, left: float, right: float) -> None:
        """Set the wheels' speeds in m/s, and drop any target of `go_to`."""
        self.speeds, self.target = (left, right), None
        self.collector.robot.drive(left, right)

    def go_to(self, left: float, right: float) -> None:
        """Drive until `travel` returns these distances, in metres."""
        self.target = (left, right)

    def run_until(self, time: float) -> None:
        """Simulate whole physics steps, up to this many seconds from the start."""
        tick = self._client.tick
        while self.time + tick <= time:
            if self.target:
                left, right = (
                    min(max((goal - now) / POSITIONING_TIME, -POSITIONING_SPEED), POSITIONING_SPEED)
                    for goal, now in zip(self.target, self.travel(), strict=True)
                )
                self.speeds = left, right
                self.collector.robot.drive(left, right)
            contacts = Events()
            lowered = self.gripper.arm_angle < body.ARM_UP - 0.05
            (self.collector.advance_finely if lowered or self._falling else self.collector.advance)(tick, contacts)
            self.time += tick
            self._judge(contacts)

    def close(self) -> None:
        self._client.close()

    def _judge(self, contacts: Events) -> None:
        for name in (name for name, happened in asdict(contacts).items() if happened):
            if self.time - self._last_contact.get(name, -math.inf) > QUIET_TIME:
                self._count(name)
            self._last_contact[name] = self.time
        if self.gripper.held != self._held:
            if self._held is None:
                self._count("picked")
            else:
                self._falling[self._held] = self.time + FALL_TIME
            self._held = self.gripper.held
        arena = self.collector.arena
        for cylinder in [c for c, due in self._falling.items() if due < self.time and arena.is_resting(c)]:
            del self._falling[cylinder]
            self._count("released" if arena.is_outside(cylinder) else "misplaced")

    def _count(self, event: str) -> None:
        self.events[event] += 1
        self.report(event)
