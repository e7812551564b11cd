"""The score of an episode on a robot, which cannot know its own ground truth: part is sensed, and part reported."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from modevo_ros.errors import ModevoError, suggest
from modevo_ros.files.reading import scalar
from modevo_ros.tasks.arena.variation import Variation
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.roaming.avoid import COLUMNS, ROWS, Avoid
from modevo_ros.tasks.stage_world import NativeWorld
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.task import Task


class Trial:
    """Keeps one task's episodes, one after another.

    Attributes:
        own: The measures that need no operator.
        sensed: What the hardware has counted in this episode.
        over: The episode has reached its limit of steps, or the hardware has seen its end.
    """

    def __init__(self, task: Task, senses: Sequence[str] = ()) -> None:
        self.task, self.own = task, tuple(senses)
        self._reckoning = None
        if isinstance(task, Avoid):  # how fast and straight it drove follows from the commands
            self._reckoning, self.own = NativeWorld(replace(task, variation=Variation())), (*self.own, "cruised")
        self._asked = [name for name in task.measures if name not in self.own]
        failures = task.failures(Tally(0, dict.fromkeys(task.measures, 0)))
        self._needed = [name for name in self._asked if name not in failures]
        self.begin()

    def begin(self) -> None:
        self.steps, self.over = 0, False
        self.sensed: Counter[str] = Counter()
        if self._reckoning:
            self._reckoning.reset(0)

    def step(self, action: Sequence[float]) -> None:
        self.steps += 1
        self.over |= self.steps >= self.task.steps
        if self._reckoning:
            self._reckoning.step(action)
            self.sensed["cruised"] = self._reckoning.state.cruised

    @property
    def needs_report(self) -> bool:
        return bool(self._asked)

    def question(self) -> str:
        """How to write the report."""
        needed = "".join(f" {name}=N" for name in self._needed)
        faults = ", ".join(name for name in self._asked if name not in self._needed)
        return f"report{needed}" + (
            f", and add any fault, as in {faults.partition(',')[0]}=1 ({faults})" * bool(faults)
        )

    def tally(self, report: str = "") -> Tally:
        """The whole tally, given the operator's `name=count` words. A fault that is left out did not happen."""
        reported: dict[str, float] = {}
        for word in report.split():
            name, _, text = word.partition("=")
            if name not in self._asked:
                raise ModevoError(f"'{name}' is not for the operator to report. {suggest(name, self._asked)}")
            if name in reported:
                raise ModevoError(f"{name} is in the report twice. Give it once.")
            count, most = scalar(text), self._most(name)
            if type(count) is not int or not 0 <= count <= most:
                raise ModevoError(f"'{word}' is not a count from 0 to {most}. Write it as in {name}=1.")
            reported[name] = count
        if missing := [name for name in self._needed if name not in reported]:
            raise ModevoError(f"The report lacks {', '.join(missing)}. Write: {self.question()}.")
        return Tally(self.steps, {name: reported.get(name, self.sensed[name]) for name in self.task.measures})

    def _most(self, measure: str) -> int:
        """A slip of the finger must not make a champion."""
        if isinstance(self.task, Khepera) and measure == "released":
            return self.task.to_release
        return COLUMNS * ROWS if isinstance(self.task, Avoid) and measure == "cells" else self.task.steps
