"""What every task's PyBullet world has."""

from pathlib import Path

from modevo_ros.bullet.client import Client
from modevo_ros.tasks.scene import Body
from modevo_ros.tasks.task import Task
from modevo_ros.tasks.world import World


class BulletWorld(World):
    """The task's own `reset` and `referee`, around bodies that PyBullet moves.

    A subclass's `start` clears `client` and builds the bodies, so that no episode depends on an earlier one.
    """

    def __init__(self, task: Task, client: Client, urdf: Path) -> None:
        super().__init__(task)
        self.client, self.urdf = client, urdf

    def body(self) -> Body:
        """The state of the robot that `urdf` describes."""
        raise NotImplementedError

    def close(self) -> None:
        self.client.close()
