"""The world of `reach` and `hold`: their robot in PyBullet, under the rules that also hold on a real one."""

from functools import cached_property
from random import Random
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from modevo_ros.bullet.jointed import JointedRobot
from modevo_ros.tasks.jointed.commands import Commander
from modevo_ros.tasks.jointed.referee import Referee
from modevo_ros.tasks.jointed.scene import Drawing
from modevo_ros.tasks.jointed.task import JointedTask
from modevo_ros.tasks.scene import Body, Shape
from modevo_ros.tasks.tally import Tally
from modevo_ros.tasks.world import Values, World


class JointedWorld(World):
    """An episode starts at rest in a random pose, and lasts all its steps.

    Attributes:
        target: The episode's (x, y, z), if the task has one.
    """

    task: JointedTask
    test_episodes: ClassVar[int] = 100

    def __init__(self, task: JointedTask) -> None:
        super().__init__(task)
        self.robot, self._commander = JointedRobot(task, task.period), Commander(task)

    def reset(self, seed: int) -> Values:
        task, random, robot = self.task, Random(int(seed)), self.robot
        start, self.target = task.draw_start(random), task.draw_target(random)
        robot.place(start, *task.draw_variation(random))
        self._delay, self._last_action = task.variation.delay * random.random(), [0.0] * len(task.driven)
        self._steps, self._referee = 0, Referee(task)
        self._commander.reset()
        return np.array(task.observe(robot.positions, robot.velocities, self.target).inputs)

    def step(self, action: ArrayLike) -> Values:
        robot, given = self.robot, np.asarray(action, np.float64).tolist()
        arrived = [new + self._delay * (old - new) for new, old in zip(given, self._last_action, strict=True)]
        robot.advance(self._commander.command(arrived, robot.positions, robot.velocities))
        sensed = self.task.observe(robot.positions, robot.velocities, self.target)
        self._referee.step(given, sensed)
        self._steps, self._last_action = self._steps + 1, given
        return np.array(sensed.inputs)

    @property
    def done(self) -> bool:
        return self._steps >= self.task.steps

    def tally(self) -> Tally:
        return Tally(self._steps, self._referee.measures())

    @cached_property
    def _drawing(self) -> Drawing:
        return Drawing(self.task)

    def scene(self) -> list[Shape]:
        return self._drawing.shapes(self.robot.positions, self.target)

    def robot_description(self) -> str | None:
        return self.task.model.text if self.task.model else None

    def body(self) -> Body:
        return self.robot.body()

    def close(self) -> None:
        self.robot.client.close()
