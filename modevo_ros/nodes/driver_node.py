"""A world node for a physical robot: it joins the driver's loop to topics, services and timers."""

import signal
import sys
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from rclpy.time import Time
from std_msgs.msg import String

from modevo_ros.errors import ModevoError
from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.diagnostics import Diagnostics
from modevo_ros.nodes.world_node import WorldNode
from modevo_ros.robots.driver import TICK, Driver
from modevo_ros.robots.hardware import Hardware
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Values

LOG_SECONDS = 2.0  # ours: between lines of one kind


class DriverNode(WorldNode):
    """The base of a node that drives a robot's `Hardware`.

    Until it is armed, it publishes observations as a preview, and logs the actions in place of taking them.

    A subclass has an `__init__` that calls this one, declares its own parameters, and then calls `drive`.

    Attributes:
        driver: The loop and its rules. Its `robot_clock` gives the robot's time, which `use_sim_time` makes /clock's.
    """

    driver: Driver

    @abstractmethod
    def __init__(self, name: str, task: str = "khepera") -> None:
        super().__init__(name, lock_step=False, task=task)
        self._armed_at_start = self._read_armed()
        self.setting("report", "", "The operator's name=count words. Setting it ends the episode.", changes=True)
        self._statuses = contract.STATUS.publisher(self)
        self._nanoseconds = 0

    def drive(self, hardware: Hardware) -> None:
        """Begin to serve, with this hardware."""
        simulated = self.get_parameter("use_sim_time").value
        robot_clock = (lambda: self.get_clock().now().nanoseconds / 1e9) if simulated else None
        self.driver = driver = Driver(hardware, self, armed=self._armed_at_start, robot_clock=robot_clock)
        self.hardware, self.guard = hardware, driver.guard
        # `configure` sets the period. The deadlines are watched in real time, since /clock may never come.
        self._cycles = (self.create_timer if simulated else self.create_wall_timer)(1.0, driver.cycle)
        Diagnostics(self, driver)
        self.open()
        self.create_wall_timer(TICK, driver.tick)
        self.on_change(self._on_parameters)
        contract.CONTROLLER.subscribe(self, lambda message: driver.take_controller(contract.read_controller(message)))
        self.create_trigger_service("arm", driver.arm)
        self.create_trigger_service("stop", lambda: self.stop("by the stop service"))
        self.create_trigger_service("clear", driver.clear)
        for number in (signal.SIGTSTP, signal.SIGQUIT):  # Ctrl-Z would freeze the node with the wheels turning
            signal.signal(number, lambda *_: self.ending.set())

    def stamp(self) -> Any:
        """Return the time now as a message's stamp. Each is later than the last, even if the clock is set back."""
        self._nanoseconds = max(self.get_clock().now().nanoseconds, self._nanoseconds + 1)
        return Time(nanoseconds=self._nanoseconds).to_msg()

    def after_reading(self) -> None:
        """Publish or take whatever else a subclass has. It is called in each cycle that had a reading."""

    def stop(self, reason: str) -> str:
        """Brake, and refuse to arm until the operator clears it."""
        return self.driver.stop(reason)

    # The world's side of the contract

    def configure(self, task: Task) -> str:
        self.driver.configure(task)
        self._cycles.timer_period_ns = round(task.period * 1e9)
        self._cycles.reset()
        return "robot"

    def observed_measures(self) -> tuple[str, ...]:
        return self.driver.trial.own_measures

    def begin(self, seed: int) -> None:
        self.driver.begin_episode(endless=self.episode.endswith(contract.ENDLESS))

    def halt(self) -> None:
        self.driver.end_episode()

    def act(self, action: Values) -> None:
        self.driver.act(action.tolist())
        if not self.guard.armed:
            seen = _format_values(self._observation.name, [round(value, 2) for value in self._observation.position])
            preview = f"Sees {seen}; would do {_format_values(self._output_names, action.tolist())}"
            self.get_logger().info(preview, throttle_duration_sec=LOG_SECONDS)

    def spin(self, poll: float) -> None:
        if not hasattr(self, "driver"):
            raise ModevoError(f"{type(self).__name__} has no hardware. End its __init__ with self.drive(hardware).")
        super().spin(poll)

    def close(self) -> None:
        if hasattr(self, "driver"):
            self.hardware.close()

    # What the driver needs of its host

    def send_reading(self, values: Sequence[float], *, preview: bool) -> None:
        self.observe(values, self.stamp(), preview=preview)

    def show_status(self, status: str, *, warn: bool) -> None:
        self._statuses.publish(String(data=status))
        if warn:  # rclpy wants one severity for each line of code
            self.get_logger().warning(status)
        else:
            self.get_logger().info(status)

    def show_pause(self, trouble: str) -> None:
        self.get_logger().warning(f"Paused: {trouble}", throttle_duration_sec=LOG_SECONDS)

    def rival_controllers(self) -> list[str]:
        return endpoints.rival_publishers(self, contract.ACTION.name, allowed=1)

    def unheard_controller(self) -> list[str]:
        return endpoints.receiving_problems(self, contract.ACTION)

    def _read_armed(self) -> bool:
        """Return whether to arm at once, which only the command line can ask for.

        A parameter file, or a launch file's `SetParameter`, may be meant for many nodes.
        """
        armed = self.setting("armed", False, "Move in the first episode, once the checks pass. Only -p armed:=true.")
        if armed and "armed:=true" not in sys.argv:  # SetParameter writes it as True
            self.get_logger().warning("Not armed: only -p armed:=true, in just these letters, or `arm` arms a robot.")
            return False
        return armed

    def _on_parameters(self, changes: dict[str, Any]) -> None:
        if changes.get("use_sim_time", kept := self.get_parameter("use_sim_time").value) != kept:
            raise ModevoError("A driver cannot change its clock while it runs. Give use_sim_time at its start.")
        if "report" in changes:
            self.driver.report(changes["report"])


def _format_values(names: list[str], values: list[float]) -> str:
    return " ".join(f"{name}={value:.2g}" for name, value in zip(names, values, strict=True))
