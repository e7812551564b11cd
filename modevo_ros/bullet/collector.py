"""A Khepera with a gripper in its arena: driving, the paper's two procedures, and what came of them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from modevo_ros.bullet.arena import Arena
from modevo_ros.bullet.client import BASE, Client
from modevo_ros.bullet.gripper import Gripper
from modevo_ros.bullet.wheeled import WheeledRobot
from modevo_ros.files.urdf import read_urdf
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.plan import FloorPlan
from modevo_ros.tasks.wheeled.urdf import KHEPERA_URDF

URDF = read_urdf(KHEPERA_URDF)

# Ours. At 25 iterations, the travel of a slow wheel is 8% short.
LONGEST_TICK = body.PERIOD / 8
HANDLING_TICK = body.PERIOD / 32  # at the usual one, a falling cylinder could skip through a wall
NEAR = 0.12  # metres from the robot's centre, within which the gripper can touch a cylinder
ITERATIONS = 40
SCALE = 10.0

# Ours, in seconds.
CONTACT_INTERVAL = body.PERIOD / 2  # between looks at the contacts during a procedure
BACK_OFF_TIME = 0.2
ARM_TIME = 0.55
FINGER_TIME = 0.6  # the most that the real fingers need
FALL_TIME = 0.2
SETTLE_TIME = 2.0


def small_robot_client(period: float = body.PERIOD, size: float = 1.0) -> Client:
    """Return a simulation for a robot of this `size` in Kheperas, with a whole number of ticks in `period` seconds."""
    return Client(tick=period / math.ceil(period / LONGEST_TICK - 1e-9), iterations=ITERATIONS, scale=SCALE / size)


@dataclass(slots=True)
class Events:
    """What happened during one control step."""

    picked: bool = False
    released: bool = False  # a cylinder came to rest outside
    hit_wall: bool = False
    hit_cylinder: bool = False  # with the body, or with fingers that did not lift it
    grasped_wall: bool = False
    misplaced: bool = False  # a cylinder was let go, and came to rest anywhere else


class Collector:
    """A Khepera with its gripper and its arena, for one episode. It clears `client` and is built there.

    Args:
        plan: The arena, of which `version` says which room.
        place: The robot's x, y and heading.
        cylinders: Each one's x and y.
        watch: Called during a procedure with the seconds since the last call, for whoever wants to show it.
    """

    def __init__(
        self,
        client: Client,
        plan: FloorPlan,
        place: tuple[float, float, float],
        cylinders: Iterable[tuple[float, float]] = (),
        *,
        version: int = 0,
        watch: Callable[[float], None] | None = None,
    ) -> None:
        client.clear()
        self.client, self.watch = client, watch
        self._handled: set[int] = set()
        self.arena = Arena(client, plan, version)
        self.robot = WheeledRobot(client, URDF, place, wheel_base=body.WHEEL_BASE)
        self.gripper = Gripper(self.robot, self.arena)
        for x, y in cylinders:
            self.arena.add_cylinder(x, y)

    def advance(self, seconds: float, events: Events) -> None:
        """Simulate with the motors as they are set, and add any collision to `events`."""
        self.client.advance(round(seconds / self.client.tick))
        self.gripper.update()
        for link, other in self.robot.contacts():
            if other in self.arena.walls:
                events.hit_wall |= link == BASE
                events.grasped_wall |= link != BASE
            elif other != self.arena.floor:
                events.hit_cylinder |= link == BASE
                self._handled.add(other)

    def drive(self, left: float, right: float, seconds: float = body.PERIOD) -> Events:
        """Run the wheels at these speeds in m/s, by default for one control period, and return what happened."""
        events = Events()
        self.robot.drive(left, right)
        self.advance(seconds, events)
        return events

    def pick_up(self) -> Events:
        """Back off, lower the arm, close the fingers and lift. Empty fingers open again."""
        events, gripper = Events(), self.gripper
        self._handled.clear()
        self.robot.drive(-body.BACK_OFF / BACK_OFF_TIME, -body.BACK_OFF / BACK_OFF_TIME)
        self._wait(BACK_OFF_TIME, events)
        self.robot.drive(0.0, 0.0)
        gripper.move_arm(body.ARM_DOWN)
        self._wait(ARM_TIME, events)
        gripper.close()
        self._wait(FINGER_TIME, events, until=lambda: gripper.held is not None)
        if gripper.held is None:
            gripper.open()
        gripper.move_arm(body.ARM_UP)
        self._wait(ARM_TIME, events)
        events.picked = gripper.held is not None
        events.hit_cylinder |= bool(self._handled - {gripper.held}) and not events.grasped_wall
        return events

    def release(self) -> Events:
        """Lower the arm to just above a wall's height, open, lift, and see where the cylinder stops."""
        events, gripper, cylinder = Events(), self.gripper, self.gripper.held
        self.robot.drive(0.0, 0.0)
        gripper.move_arm(body.ARM_RELEASE)
        self._wait(ARM_TIME, events)
        gripper.open()
        self._wait(FALL_TIME, events)
        gripper.move_arm(body.ARM_UP)
        self._wait(ARM_TIME, events)
        if cylinder is not None:
            self._wait(SETTLE_TIME, events, until=lambda: self.arena.is_resting(cylinder))
            events.released = self.arena.is_outside(cylinder)
            events.misplaced = not events.released
        return events

    def advance_finely(self, seconds: float, events: Events) -> None:
        """Do as `advance` does while the gripper may be moving, with a finer tick if a cylinder is near."""
        centre = self.robot.place()[:2]
        near = any(math.dist(self.client.pose(c)[0][:2], centre) < NEAR for c in self.arena.cylinders)
        usual = self.client.tick
        self.client.set_tick(min(usual, HANDLING_TICK) if near else usual)
        self.advance(seconds, events)
        self.client.set_tick(usual)

    def _wait(self, seconds: float, events: Events, until: Callable[[], bool] = lambda: False) -> None:
        for _ in range(round(seconds / CONTACT_INTERVAL)):
            if until():
                return
            self.advance_finely(CONTACT_INTERVAL, events)
            if self.watch:
                self.watch(CONTACT_INTERVAL)
