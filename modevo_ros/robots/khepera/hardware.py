"""A Khepera as the driver node's hardware, for the garbage task and for the two simpler ones."""

from collections.abc import Sequence
from dataclasses import replace

from modevo_ros.errors import ModevoError
from modevo_ros.robots.hardware import Hardware, Procedure
from modevo_ros.robots.khepera.odometry import Odometry
from modevo_ros.robots.khepera.robot import TRIES, KheperaRobot
from modevo_ros.robots.trial import Trial
from modevo_ros.tasks.khepera.task import LEFT, PICK_UP, RELEASE, RIGHT, Khepera
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.wheeled.profile import limit_wheel_speeds, load_profile
from modevo_ros.tasks.wheeled.task import WheeledTask


class KheperaHardware(Hardware):
    """A Khepera on a serial port. `odometry`, `proximity` and `holding` are those of the last `read`."""

    def __init__(self, robot: KheperaRobot) -> None:
        self.robot, self.odometry, self.holding = robot, Odometry(), False
        self.proximity: list[float] = []
        self._limits = replace(load_profile("khepera"), max_speed=robot.connection.max_speed)
        robot.halt()  # a driver that was killed leaves the wheels turning

    def configure(self, task: Task) -> None:
        if not isinstance(task, WheeledTask) or task.sensor_kinds not in (("khepera",), ("khepera", "barrier")):
            made_for = f"{task.name} for {task.profile.name}" if isinstance(task, WheeledTask) else task.name
            raise ModevoError(f"A Khepera cannot do {made_for}. Use a controller that was evolved for a Khepera.")
        if task.has_gripper and not self.robot.gripper_version:
            raise ModevoError(f"The task {task.name} needs a gripper, and this is a {self.robot}. Fit one.")
        if isinstance(task, Khepera):
            task.refuse_native_rules("a robot")
        self._sensor_count = len(task.profile.sensors)
        self._to_release = task.to_release if isinstance(task, Khepera) else 0
        self._limits = replace(task.profile, max_speed=min(task.profile.max_speed, self.robot.connection.max_speed))

    def senses(self, task: Task) -> tuple[str, ...]:
        return ("picked",) if "picked" in task.measures else ()

    def read(self) -> list[float]:
        """Return the task's inputs. The infrared is read last, so that it is the freshest."""
        robot = self.robot
        self.odometry.update(robot.counters(), robot.link.clock.monotonic())
        self.holding = bool(self._to_release) and robot.barrier()
        self.proximity = robot.proximity()
        return self.proximity[: self._sensor_count] + [float(self.holding)] * bool(self._to_release)

    def prepare(self) -> Procedure | None:
        return self.robot.stow() if self.robot.gripper_version else None

    def apply(self, action: Sequence[float], trial: Trial) -> Procedure | None:
        """Drive, or return a gripper procedure, which takes the place of a step's driving as in the simulators."""
        if self._to_release and action[RELEASE if self.holding else PICK_UP] > 0.5:
            return self._release(trial) if self.holding else self._pick_up(trial)
        self.drive(action[LEFT], action[RIGHT])
        return None

    def drive(self, left: float, right: float) -> None:
        """Set the wheels' speeds in m/s, slowed to the robot's limits."""
        self.robot.drive(*limit_wheel_speeds(self._limits, left, right))

    def brake(self) -> None:
        self.robot.halt()

    def close(self) -> None:
        self.robot.close()

    def _pick_up(self, trial: Trial) -> Procedure:
        yield from self.robot.pick_up()
        trial.sensed["picked"] += self.robot.barrier(TRIES)

    def _release(self, trial: Trial) -> Procedure:
        """Let go of the cylinder. Only the operator sees where it falls, so any release counts towards the end."""
        yield from self.robot.release()
        trial.sensed["let_go"] += 1
        if trial.sensed["let_go"] >= self._to_release:
            trial.end()
