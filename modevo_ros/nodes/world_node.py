"""The world's side of the contract, for simulators and for drivers of robots."""

import json
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import parse_json
from modevo_ros.graphs.arguments import checked_speed
from modevo_ros.networks.ports import names
from modevo_ros.nodes import contract
from modevo_ros.nodes.base import ModevoNode
from modevo_ros.robots.guard import reading_problem
from modevo_ros.tasks.catalog import choose_task, parse_task
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import Values

MAX_EPISODE_SEED = 2**32 - 1


def read_task(text: str) -> Task:
    """Return the task in a world's `task` parameter: a name, or settings as JSON."""
    source = "parameter task"
    return parse_task(parse_json(text, source) if text.lstrip().startswith("{") else {"task": text}, source)


class WorldNode(ModevoNode, ABC):
    """The base of a node that gives observations and takes actions.

    A subclass gives `configure`, `begin`, `act` and perhaps `halt`, and calls `open` at the end of its `__init__`.

    During an episode it calls `observe` for each control step and `finish` or `give_up` at the end.

    Attributes:
        episode: The id of the episode under way; empty between episodes.
        awaiting: The last observation has had no action yet.
        speed: Simulated seconds a second that the manager asks for; 0 for no limit. A robot ignores it.
    """

    task: Task

    def __init__(self, name: str, *, lock_step: bool, task: str = "khepera") -> None:
        super().__init__(name)
        self.episode, self.awaiting, self._lock_step = "", False, lock_step
        choose_task(self.setting("task_file", "", "A Python file with a task of your own; it is run.") or None)
        self._task_text = self.setting("task", task, "A task's name, or its settings as JSON.", changes=True)
        self._seed = self.setting("seed", 0, "The 32-bit seed of the next episode.", changes=True)
        self.speed = checked_speed(self.setting("speed", 1.0, "Times real time; 0 for no limit.", changes=True))
        self._requested = self.setting("episode", "", "A new id begins an episode; an empty one halts.", changes=True)
        self._observation, self._busy, self._last_beat = JointState(), False, 0.0
        self._descriptions = contract.DESCRIPTION.publisher(self)
        self._observations = contract.OBSERVATION.publisher(self)
        self._results = contract.RESULT.publisher(self)
        self._busy_flags = contract.BUSY.publisher(self)

    def set_task(self, text: str) -> None:
        """Replace the `task` parameter, before `open`."""
        self._task_text = text
        self.set_parameters([Parameter("task", value=text)])

    def open(self) -> None:
        """Configure the first task and begin to serve."""
        self._take_task(self._task_text)
        contract.ACTION.subscribe(self, self._on_action)
        self.create_wall_timer(contract.HEARTBEAT_SECONDS / 2, self.beat)
        self.on_change(self._on_request)

    @abstractmethod
    def configure(self, task: Task) -> str:
        """Get ready for this task's episodes, or raise `ModevoError` and stay as before. `self.task` follows.

        Returns the name under which results in this world are reported, such as "pybullet".
        """

    @abstractmethod
    def begin(self, seed: int) -> None:
        """Begin an episode, or raise `ModevoError`. The first `observe` may come at any time later."""

    @abstractmethod
    def act(self, action: Values) -> None:
        """Take the action that answers the last observation, in the order of the task's outputs."""

    def halt(self) -> None:
        """Stop moving, since the episode is over, for whatever reason."""

    def observed_measures(self) -> tuple[str, ...]:
        """Return the task's measures that this world observes without an operator."""
        return self.task.measures

    def observe(self, values: Sequence[float] | Values, stamp: Time, *, preview: bool = False) -> None:
        """Publish an observation, in the order of the task's inputs. Each stamp must be later than the last.

        One that no controller can take, such as a NaN, ends the episode with that reason.
        """
        position = array("d", values)
        if problem := reading_problem(position, self.task.inputs):
            self.give_up(problem)
            return
        message = self._observation
        message.header.frame_id, message.header.stamp = self.episode + contract.PREVIEW * preview, stamp
        message.position = position
        self.awaiting = True
        self._observations.publish(message)

    def repeat(self) -> None:
        """Publish the last observation again. The controller repeats its answer, and does not step."""
        self._observations.publish(self._observation)

    def finish(self, tally: Mapping[str, float]) -> None:
        """End the episode with `steps` and each of the task's measures."""
        self._end({"tally": {name: float(value) for name, value in tally.items()}})

    def give_up(self, reason: str) -> None:
        """End the episode without a result. The manager ends with this reason."""
        self._end({"error": reason})

    def set_busy(self, busy: bool) -> None:
        """Say whether a procedure, such as a gripper's, is holding up the observations."""
        if busy != self._busy:
            self._busy, self._last_beat = busy, 0.0
        self.beat()

    def beat(self) -> None:
        """Show that this node is alive. A callback that blocks for seconds must call it now and then."""
        now = time.monotonic()
        if now - self._last_beat >= contract.HEARTBEAT_SECONDS / 3:
            self._last_beat = now
            self._busy_flags.publish(Bool(data=self._busy))

    def _end(self, outcome: dict[str, Any]) -> None:
        result = String(data=json.dumps({"episode": self.episode, **outcome}))
        self._leave_episode()
        self._results.publish(result)

    def _leave_episode(self) -> None:
        if self.episode:
            self.episode, self.awaiting = "", False
            self.halt()

    def _take_task(self, text: str) -> None:
        task = read_task(text)
        world = self.configure(task)
        self.task, self._task_text, self._output_names = task, text, names(task.outputs)
        self._observation.name = names(task.inputs)
        description = contract.Description(
            self.get_fully_qualified_name(),
            world,
            self._lock_step,
            task.name,
            task.period,
            task.inputs,
            task.outputs,
            self.observed_measures(),
        )
        self._descriptions.publish(description.message())

    def _on_request(self, changes: dict[str, Any]) -> None:
        """Apply changed parameters. A repeated request has no effect, so a manager may resend an unanswered one."""
        speed, seed = checked_speed(changes.get("speed", self.speed)), changes.get("seed", self._seed)
        task, episode = changes.get("task", self._task_text), changes.get("episode", self._requested)
        if not 0 <= seed <= MAX_EPISODE_SEED:
            raise ModevoError(f"seed is {seed}; it must be from 0 to {MAX_EPISODE_SEED}.")
        if task != self._task_text:
            if self.episode and episode == self._requested:
                raise ModevoError("The task cannot change during an episode. Set `episode` in the same request.")
            self._leave_episode()
            self._take_task(task)
        self.speed, self._seed = speed, seed
        if episode != self._requested:
            self._leave_episode()
            if episode:
                self.episode = episode
                try:
                    self.begin(seed)
                except ModevoError:
                    self._leave_episode()
                    raise
            self._requested = episode

    def _on_action(self, message: JointState) -> None:
        asked, header = self._observation.header, message.header
        if not self.awaiting or header.frame_id != asked.frame_id or header.stamp != asked.stamp:
            return
        self.awaiting = False
        try:
            action = contract.values_in(message, self._output_names)
        except ModevoError as error:
            self.give_up(f"The action {error}")
        else:
            self.act(np.array(action))
