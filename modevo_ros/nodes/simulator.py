"""The simulator node: any task's world, in lock-step with the controller or driven by `cmd_vel`."""

import math
import time
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist
from rclpy.experimental import EventsExecutor
from rosgraph_msgs.msg import Clock

from modevo_ros.nodes import contract
from modevo_ros.nodes.geometry import wheel_speeds
from modevo_ros.nodes.markers import Markers
from modevo_ros.nodes.robot_state import RobotState
from modevo_ros.nodes.world_node import WorldNode
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Values, World

# Ours, in seconds of wall time.
FRAME_SECONDS = 0.03  # between pictures, when someone can follow
SLOW_FRAME_SECONDS = 0.2  # and when the world runs flat out or stands still
TICK_SECONDS = 0.1
ACTION_PATIENCE = 30.0
TWIST_SECONDS = 0.5  # a `cmd_vel` holds this long
MAX_LAG = 0.2  # a paced world that falls further behind does not hurry to catch up

NANOSECONDS_PER_SECOND = 10**9


class Simulator(WorldNode):
    """Runs a task's world, and takes one step for each action. Between episodes, `cmd_vel` drives its robot."""

    def __init__(self) -> None:
        super().__init__("simulator", lock_step=True)
        self._backend = self.setting("backend", "auto", "pybullet, native, or auto: pybullet if the task has it.")
        self._markers, self._robot = Markers(self), RobotState(self)
        self._clock_messages = self.create_publisher(Clock, "clock", contract.NEWEST)
        self._nanoseconds, self._due, self._shown_at, self._idle_ticks = 0, 0.0, 0.0, 0
        self._twist, self._twist_until = Twist(), 0.0
        self._world: World = None  # type: ignore[assignment]
        self.open()
        self.create_subscription(Twist, "cmd_vel", self._on_twist, contract.NEWEST)
        self.create_wall_timer(TICK_SECONDS, self._tick)

    def make_executor(self) -> Any:
        return EventsExecutor()

    def configure(self, task: Task) -> str:
        backend = self._backend
        if backend == "auto":
            backend = "pybullet" if "pybullet" in task.worlds else task.training_world
        world = task.open_world(backend)
        self.close()
        self._world, world.watch = world, self._on_procedure
        world.reset(0)
        self._markers.clear()
        self._robot.describe(world.robot_description())
        return backend

    def begin(self, seed: int) -> None:
        observation = self._world.reset(seed)
        self._markers.clear()
        self._due, self._idle_ticks = time.monotonic(), 0
        self._nanoseconds += round(self.task.period * NANOSECONDS_PER_SECOND)
        self.observe(observation, self._stamp())

    def act(self, action: Values) -> None:
        observation = self._world.step(action)
        self._advance_time(self.task.period)
        self.set_busy(False)
        self._idle_ticks = 0
        if self._world.done:
            self.finish(self._world.tally())
        else:
            self.observe(observation, self._stamp())

    def close(self) -> None:
        if self._world is not None:
            self._world.close()

    def _on_procedure(self, seconds: float) -> None:
        self.set_busy(True)
        self._advance_time(seconds)

    def _advance_time(self, seconds: float) -> None:
        """Move simulated time on, wait for the wall clock if the episode is paced, and show the world now and then."""
        self._nanoseconds += round(seconds * NANOSECONDS_PER_SECOND)
        if self.speed and self.episode:
            now = time.monotonic()
            self._due = max(self._due + seconds / self.speed, now - MAX_LAG)
            if self._due > now:
                self.ending.wait(self._due - now)
        self._show(FRAME_SECONDS if self.speed or not self.episode else SLOW_FRAME_SECONDS)

    def _show(self, interval: float) -> None:
        now = time.monotonic()
        if now - self._shown_at < interval:
            return
        self._shown_at, stamp = now, self._stamp()
        self._clock_messages.publish(Clock(clock=stamp))
        if self._markers.wanted:
            self._markers.show(self._world.scene(), stamp)
        if body := self._world.body():
            self._robot.show(body, stamp)

    def _stamp(self) -> Time:
        seconds, nanoseconds = divmod(self._nanoseconds, NANOSECONDS_PER_SECOND)
        return Time(sec=seconds, nanosec=nanoseconds)

    def _tick(self) -> None:
        if self.episode:
            self._idle_ticks += 1
            if self._idle_ticks * TICK_SECONDS > ACTION_PATIENCE:
                self.give_up(f"No action came for {ACTION_PATIENCE:g} s. Check the controller node's log.")
            elif self._idle_ticks > 1:
                self.repeat()  # a message is lost if it is sent before discovery has joined the two nodes
        elif time.monotonic() < self._twist_until:
            self._drive()
        self._show(SLOW_FRAME_SECONDS)

    def _on_twist(self, twist: Twist) -> None:
        if self.episode:
            self.get_logger().warning("cmd_vel is refused during an episode.", throttle_duration_sec=10)
        elif not hasattr(self.task, "profile"):
            self.get_logger().warning("cmd_vel is refused: this task has no wheeled robot.", throttle_duration_sec=10)
        elif math.isfinite(twist.linear.x + twist.angular.z):
            self._twist, self._twist_until = twist, time.monotonic() + TWIST_SECONDS

    def _drive(self) -> None:
        """Follow the last `cmd_vel` for one tick, in real time. Too fast a one is slowed along the same curve."""
        left, right = wheel_speeds(self._twist, self.task.profile.wheel_base)  # type: ignore[attr-defined]
        wheels = {"left": left, "right": right}
        action = np.array([wheels.get(port.name, 0.0) for port in self.task.outputs])
        action /= max(1.0, *(abs(value) / port.span for value, port in zip(action, self.task.outputs, strict=True)))
        for _ in range(max(round(TICK_SECONDS / self.task.period), 1)):
            self._world.step(action)
            self._advance_time(self.task.period)
