"""The score of an episode on a robot. The robot senses part of it, and the operator reports the rest."""

import math
from collections import defaultdict
from collections.abc import Sequence

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.reading import scalar
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World


class Trial:
    """Counts the steps and the measures of a task's current episode.

    Attributes:
        own_measures: The measures that need no operator.
        sensed: What the hardware has counted in this episode.
        over: The episode has reached its limit of steps, or the hardware has seen its end.
    """

    def __init__(self, task: Task, senses: Sequence[str] = ()) -> None:
        self.task, self.own_measures, self._limits = task, (*senses, *task.reckoned), task.operator_reports()
        self._dead_reckoning: World | None = None
        self._asked = [name for name in self._limits if name not in self.own_measures]
        failures = task.failures(Tally(0, dict.fromkeys(task.measures, 0)))
        self._needed = [name for name in self._asked if name not in failures]
        self.steps, self.over, self.endless = 0, False, False
        self.sensed: defaultdict[str, float] = defaultdict(int)

    def begin(self, *, endless: bool = False) -> None:
        """Begin an episode. An `endless` one is never over, and has no score."""
        self.steps, self.over, self.endless = 0, False, endless
        self.sensed.clear()
        if self.task.reckoned and not endless:
            self._dead_reckoning = self._dead_reckoning or self.task.protocol().open_world()
            self._dead_reckoning.reset(0)

    def step(self, action: Sequence[float]) -> None:
        """Count a control step with this action, and update the measures that follow from the actions alone."""
        self.steps += 1
        if self.steps >= self.task.steps:
            self.end()
        if self._dead_reckoning and not self.endless:
            self._dead_reckoning.step(action)
            for name in self.task.reckoned:
                self.sensed[name] = self._dead_reckoning.tally()[name]

    def end(self) -> None:
        """Take note that the episode has reached its end."""
        self.over = not self.endless

    @property
    def needs_report(self) -> bool:
        """Whether the operator must report some measure before the episode can be scored."""
        return bool(self._asked)

    def report_template(self) -> str:
        """Return the words that tell the operator how to write the report."""
        needed = "".join(f" {name}=N" for name in self._needed)
        faults = ", ".join(name for name in self._asked if name not in self._needed)
        if not faults:
            return f"report{needed}"
        return f"report{needed}, and add any fault, as in {faults.partition(',')[0]}=1 ({faults})"

    def tally(self, report: str = "") -> Tally:
        """Return the whole tally, given the operator's `name=value` words. A fault that is left out did not happen."""
        reported: dict[str, float] = {}
        for word in report.split():
            name, _, text = word.partition("=")
            if name not in self._asked:
                raise ModevoError(f"'{name}' is not for the operator to report. {suggest(name, self._asked)}")
            if name in reported:
                raise ModevoError(f"{name} is in the report twice. Give it once.")
            reported[name] = self._value(name, text)
        if missing := [name for name in self._needed if name not in reported]:
            raise ModevoError(f"The report lacks {', '.join(missing)}. Write: {self.report_template()}.")
        return Tally(self.steps, {name: reported.get(name, self.sensed[name]) for name in self.task.measures})

    def _value(self, name: str, text: str) -> float:
        """Return a reported number. A count has a limit, since a slip of the finger must not make a champion."""
        value, most = scalar(text), self._limits[name]
        if most is None and not (type(value) in (int, float) and math.isfinite(value)):
            raise ModevoError(f"'{name}={text}' is not a number. Write it as in {name}=0.8.")
        if most is not None and not (type(value) is int and 0 <= value <= most):
            raise ModevoError(f"'{name}={text}' is not a count from 0 to {most}. Write it as in {name}=1.")
        return value
