"""From a controller's action to commands that keep within the joints' limits, alike in PyBullet and on a robot."""

import math
from collections.abc import Sequence

from modevo_ros.tasks.jointed.mechanism import range_of
from modevo_ros.tasks.jointed.task import JointedTask

LOOKAHEAD = 3  # periods; ours: for a command to arrive, to hold, and to be replaced late


class Commander:
    """Keeps one episode's commands for the task's driven joints.

    In position mode an action is a velocity, at which the set-point moves on from where the joint was found. So an
    action of 0 is rest in every mode, and no action can make a joint jump.

    Attributes:
        set_points: In position mode, the last command; None before the first, and after `reset`.
    """

    def __init__(self, task: JointedTask) -> None:
        self._mode, self._period, self._horizon = task.mode, task.period, LOOKAHEAD * task.period
        self._joints = [
            (task.sensed.index(joint), *range_of(joint), joint.velocity or math.inf, joint.effort or math.inf)
            for joint in task.driven
        ]
        self.set_points: list[float] | None = None

    def reset(self) -> None:
        """Let the next set-points start from the joints' positions."""
        self.set_points = None

    def command(
        self, action: Sequence[float], positions: Sequence[float], velocities: Sequence[float], age: float = 0.0
    ) -> list[float]:
        """Return a position, velocity or effort for each driven joint. The joints' state is `age` seconds old."""
        horizon, commands = self._horizon + age, []
        for index, (sensed, lower, upper, fastest, strongest) in enumerate(self._joints):
            wish, position = action[index], positions[sensed]
            if self._mode == "effort":
                velocity = velocities[sensed]
                ahead = position + velocity * horizon
                least = 0.0 if min(position, ahead) <= lower or velocity <= -fastest else -strongest
                most = 0.0 if max(position, ahead) >= upper or velocity >= fastest else strongest
            elif self._mode == "velocity":
                least = min(max((lower - position) / horizon, -fastest), 0.0)
                most = max(min((upper - position) / horizon, fastest), 0.0)
            else:  # a set-point that ran far ahead of a blocked joint would be a jump once it came free
                last, lead = self.set_points[index] if self.set_points else position, fastest * self._horizon
                wish = last + min(max(wish, -fastest), fastest) * self._period
                wish, least, most = min(max(wish, position - lead), position + lead), lower, upper
            commands.append(min(max(wish, least), most))
        self.set_points = commands if self._mode == "position" else None
        return commands
