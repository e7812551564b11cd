"""What every task's PyBullet world has."""

from modevo_ros.bullet.client import Client
from modevo_ros.files.urdf import Urdf
from modevo_ros.tasks.stage_world import StageWorld
from modevo_ros.tasks.task import Task


class BulletWorld(StageWorld):
    """A world in which PyBullet moves the bodies, while the task's own `reset` and `referee` keep the rules.

    A subclass's `start` clears `client` and builds the bodies, so that no episode depends on an earlier one.
    """

    def __init__(self, task: Task, client: Client, urdf: Urdf) -> None:
        super().__init__(task)
        self.client, self.urdf = client, urdf

    def robot_description(self) -> str:
        return self.urdf.text

    def close(self) -> None:
        self.client.close()
