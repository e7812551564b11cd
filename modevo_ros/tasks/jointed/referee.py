"""The measures of a jointed task's episode, kept alike in PyBullet and on a robot."""

from collections.abc import Sequence

from modevo_ros.tasks.jointed.task import JointedTask, Sensed


class Referee:
    """Keeps one episode's measures.

    Attributes:
        error: The sum of the task's error over the steps; `last_error` is the latest.
        near: The steps within the tolerance; `settled` counts those since it was last outside.
        effort: The sum of the outputs' mean square, each as a share of its limit.
        wobble: The same for the outputs' change from one step to the next.
        speed: The sum of `Sensed.speed`.
    """

    def __init__(self, task: JointedTask) -> None:
        self._names, self._spans = task.measures, [port.span for port in task.outputs]
        self._last_shares = [0.0] * len(self._spans)
        self.error = self.last_error = self.effort = self.wobble = self.speed = 0.0
        self.near = self.settled = 0

    def step(self, action: Sequence[float], sensed: Sensed) -> None:
        """Count a control step, with its action and what was sensed in it."""
        self.error, self.last_error = self.error + sensed.error, sensed.error
        self.near, self.settled = self.near + sensed.is_near, (self.settled + 1) * sensed.is_near
        self.speed += sensed.speed
        last_shares, count = self._last_shares, len(self._spans)
        for index, span in enumerate(self._spans):
            share = action[index] / span
            change, last_shares[index] = share - last_shares[index], share
            self.effort += share * share / count
            self.wobble += change * change / count

    def measures(self) -> dict[str, float]:
        """Return the task's measures so far."""
        return {name: getattr(self, name) for name in self._names}
