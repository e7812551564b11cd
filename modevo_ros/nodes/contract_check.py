"""Check a running world node against the contract, by playing its manager and a controller that commands rest."""

import itertools
import json
import math
import statistics
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState

from modevo_ros.errors import ModevoError
from modevo_ros.files.reading import parse_json
from modevo_ros.networks.controller import Controller
from modevo_ros.networks.layered import Feedforward
from modevo_ros.networks.ports import names
from modevo_ros.nodes import contract, endpoints
from modevo_ros.nodes.episodes import read_tally
from modevo_ros.nodes.visitor import Visitor
from modevo_ros.nodes.world_node import read_task

# Ours.
STEPS = 12
PERIOD_SLACK = 0.1  # a share of the period
QUIET_SECONDS = 0.6
PUBLISHED = (contract.DESCRIPTION, contract.OBSERVATION, contract.RESULT, contract.BUSY)


class Skipped(Exception):
    """The check does not apply, for this reason."""


def _stamp(message: JointState) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def check_period(arrivals: list[float], period: float) -> None:
    """Raise `ModevoError` if these times of arrival, in seconds, do not keep the period.

    On a busy machine, a lost message misleads the long spans and a late one the single gaps, so either may vouch.
    """
    single = statistics.median(later - earlier for earlier, later in itertools.pairwise(arrivals))
    pairs = itertools.combinations(enumerate(arrivals), 2)
    spanning = statistics.median((later - earlier) / (last - first) for (first, earlier), (last, later) in pairs)
    if all(abs(estimate / period - 1) > PERIOD_SLACK for estimate in (single, spanning)):
        raise ModevoError(f"Observations come every {spanning:.3f} s; the period is {period:g} s.")


class ContractCheck:
    """The checks of `modevo check-driver`. They never arm a robot.

    Each check raises `ModevoError` to fail, and its docstring is the line that the user sees.
    """

    def __init__(self, visitor: Visitor) -> None:
        self._visitor, self._episode, self._answering = visitor, "", False
        self._observations: list[tuple[float, JointState]] = []
        self._results, self._beats = visitor.listen(contract.RESULT), visitor.listen(contract.BUSY)
        self._statuses = visitor.listen(contract.STATUS)

    def run(self) -> Iterator[tuple[str, str, str]]:
        """Yield "ok", "FAIL" or "skip", with what was checked and the reason."""
        first = (self._describes_itself, self._has_the_topics, self._names_its_task, self._begins_an_episode)
        rest = (
            self._keeps_time,
            self._observes,
            self._ends_with_a_result,
            self._halts,
            self._refuses,
            self._has_a_heartbeat,
        )
        try:
            for check in (*first, *rest):
                outcome = _attempt(check)
                yield outcome
                if outcome[0] == "FAIL" and check in first:
                    return
        finally:
            if self._episode:
                self._visitor.try_set_parameters(self._world.node, task=self._task_text, episode="")

    def _describes_itself(self) -> None:
        """It describes itself, latched"""
        self._world = self._visitor.find_world()

    def _has_the_topics(self) -> None:
        """Its topics have the right types and QoS, and nobody else is on them"""
        visitor = self._visitor

        def problems() -> list[str]:
            found = [problem for topic in PUBLISHED for problem in endpoints.receiving_problems(visitor, topic)]
            return found + endpoints.sending_problems(visitor, contract.ACTION)

        visitor.wait(lambda: not problems())
        others = endpoints.rival_publishers(visitor, contract.OBSERVATION.name, allowed=1)
        if visitor.count_publishers(contract.ACTION.name):
            others.append("A controller node is running. Start the driver alone.")
        if found := problems() + others:
            raise ModevoError(" ".join(found))

    def _names_its_task(self) -> None:
        """Its description agrees with its `task` parameter"""
        world = self._world
        values = self._visitor.call(
            GetParameters, f"{world.node}/get_parameters", GetParameters.Request(names=["task"])
        )
        if not values.values or not values.values[0].string_value:
            raise ModevoError(f"{world.node} has no text parameter `task`.")
        self._task_text = values.values[0].string_value
        self._task = task = replace(read_task(self._task_text), steps=STEPS)
        for what in ("inputs", "outputs", "period"):
            if getattr(world, what) != getattr(task, what):
                raise ModevoError(f"It gives {what} {getattr(world, what)}; {task.name} has {getattr(task, what)}.")
        if unknown := set(world.measures) - set(task.measures):
            raise ModevoError(f"It claims the measures {sorted(unknown)}, which {task.name} does not have.")

    def _begins_an_episode(self) -> None:
        """A new `episode` brings observations with that id"""
        visitor, task = self._visitor, self._task
        network = Feedforward().build(task.inputs, task.outputs)
        idle = Controller(network, np.zeros(network.genes, np.float32), period=task.period, task=task.to_plain())
        contract.CONTROLLER.publisher(visitor).publish(contract.controller_message(idle.to_json(), "check-driver"))
        self._actions = contract.ACTION.publisher(visitor)
        contract.OBSERVATION.subscribe(visitor, self._on_observation)
        visitor.wait(self._actions.get_subscription_count)
        self._begin()

    def _keeps_time(self) -> None:
        """It waits for each action if it is in lock-step, and otherwise keeps its period"""
        visitor, period = self._visitor, self._task.period
        if self._world.lock_step:
            self._answer(self._observations[-1][1], late=True)
            if visitor.wait(lambda: len(self._stamps()) > 1, QUIET_SECONDS):
                raise ModevoError("It stepped without an action that has the observation's stamp.")
        self._answering = True
        self._answer(self._observations[-1][1])
        if not visitor.wait(lambda: len(self._stamps()) >= STEPS or self._result(), visitor.patience + STEPS * period):
            raise ModevoError(f"Only {len(self._stamps())} of {STEPS} observations came.")
        arrivals = [arrival for arrival, _ in self._observations]
        if not self._world.lock_step and len(arrivals) > 1:
            check_period(arrivals, period)

    def _observes(self) -> None:
        """Observations have the inputs' names, finite values and stamps that never go back"""
        messages, inputs = [message for _, message in self._observations], self._task.inputs
        for message in messages:
            try:
                values = contract.values_in(message, names(inputs))
            except ModevoError as error:
                raise ModevoError(f"An observation {error}") from None
            for value, port in zip(values, inputs, strict=True):
                # A quantity with a unit may leave its usual range; a share cannot.
                if not math.isfinite(value) or not (port.unit or port.low <= value <= port.high):
                    raise ModevoError(f"{port.name} is {value:g}; expected {port.low:g} to {port.high:g} {port.unit}")
        steps = [_stamp(later) - _stamp(earlier) for earlier, later in itertools.pairwise(messages)]
        if any(step < 0 or not (step or self._world.lock_step) for step in steps):
            raise ModevoError("A stamp is not later than the one before.")

    def _ends_with_a_result(self) -> None:
        """The episode ends with a tally of the task's measures"""
        visitor = self._visitor
        if not visitor.wait(lambda: self._stamps(self._episode), QUIET_SECONDS):
            raise Skipped("the robot is not armed")
        visitor.wait(lambda: len(self._stamps(self._episode)) >= STEPS or self._result())
        report = " ".join(f"{name}=0" for name in self._task.measures if name not in self._world.measures)
        if report and (reason := visitor.try_set_parameters(self._world.node, report=report)):
            raise ModevoError(f"It refused the operator's report: {reason}")
        if not visitor.wait(self._result):
            raise ModevoError(f"No result with the episode's id came on {contract.RESULT.name} after {STEPS} steps.")
        steps = read_tally(self._result(), self._task, self._world.node)["steps"]
        if not 1 <= steps <= STEPS:
            raise ModevoError(f"The tally has {steps:g} steps; the task allows {STEPS}.")

    def _halts(self) -> None:
        """An empty `episode` ends the observations"""
        self._answering = False
        self._begin()
        if reason := self._visitor.try_set_parameters(self._world.node, episode=""):
            raise ModevoError(f"It refused: {reason}")
        self._visitor.wait(lambda: False, QUIET_SECONDS / 2)
        self._observations.clear()
        if self._visitor.wait(lambda: self._observations, QUIET_SECONDS + self._task.period):
            raise ModevoError("Observations still come.")

    def _refuses(self) -> None:
        """It refuses a task that it cannot do, with a reason"""
        if not self._visitor.try_set_parameters(self._world.node, task="no_such_task"):
            raise ModevoError("It took the task 'no_such_task', or gave no reason.")

    def _has_a_heartbeat(self) -> None:
        """It publishes `busy` as a heartbeat"""
        count = len(self._beats)
        if not self._visitor.wait(lambda: len(self._beats) >= count + 2, 4 * contract.HEARTBEAT_SECONDS):
            raise ModevoError(f"It must come at least every {contract.HEARTBEAT_SECONDS:g} s.")

    def _begin(self) -> None:
        self._episode, self._observations, self._strays = uuid.uuid4().hex[:8], [], set[str]()
        task = json.dumps(self._task.to_plain())
        if reason := self._visitor.try_set_parameters(
            self._world.node, task=task, seed=1, speed=0.0, episode=self._episode
        ):
            raise ModevoError(f"It refused to set task, seed, speed and episode: {reason}")
        if not self._visitor.wait(lambda: self._observations):
            others = f" Some came with {min(self._strays)!r}." if self._strays else ""
            said = self._result().get("error") or (self._statuses[-1][1].data if self._statuses else "")
            cause = f" It says: {said}" if said else others
            raise ModevoError(f"No observation came with the frame_id {self._episode!r}.{cause}")

    def _on_observation(self, message: JointState) -> None:
        if message.header.frame_id.removesuffix(contract.PREVIEW) != self._episode:
            self._strays.add(message.header.frame_id)
            return
        self._observations.append((self._visitor.get_clock().now().nanoseconds / 1e9, message))
        if self._answering:
            self._answer(message)

    def _answer(self, observation: JointState, *, late: bool = False) -> None:
        outputs = self._task.outputs
        action = JointState(name=names(outputs), position=[port.rest for port in outputs])
        action.header.frame_id, stamp = observation.header.frame_id, observation.header.stamp
        action.header.stamp.sec, action.header.stamp.nanosec = stamp.sec - late, stamp.nanosec
        self._actions.publish(action)

    def _stamps(self, frame: str | None = None) -> set[int]:
        return {_stamp(message) for _, message in self._observations if frame in (None, message.header.frame_id)}

    def _result(self) -> dict[str, Any]:
        result = parse_json(self._results[-1][1].data, f"topic {contract.RESULT.name}") if self._results else None
        return result if isinstance(result, dict) and result.get("episode") == self._episode else {}


def _attempt(check: Callable[[], None]) -> tuple[str, str, str]:
    try:
        check()
    except (ModevoError, Skipped) as error:
        return "skip" if isinstance(error, Skipped) else "FAIL", str(check.__doc__), str(error)
    return "ok", str(check.__doc__), ""
