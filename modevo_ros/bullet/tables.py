"""Measure the PyBullet robot's infrared tables as Nolfi measured a real one's: turn on the spot before an object."""

import math
from typing import Literal

import numpy as np

from modevo_ros.bullet.collector import Collector, small_robot_client
from modevo_ros.bullet.infrared import KHEPERA_RAYS, Infrared, RayModel
from modevo_ros.tasks.scene import turned
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.plan import empty_rectangle
from modevo_ros.tasks.wheeled.samples import Samples


def sample_table(
    target: Literal["wall", "cylinder"],
    model: RayModel = KHEPERA_RAYS,
    *,
    angles: int = 180,
    distances: int = 22,
    first_gap: float = 0.001,
    gap_step: float = 0.002,
) -> Samples:
    """Return noiseless readings of a wall or a cylinder, for `write_samples`. Gaps are in metres from the rim."""
    client, room = small_robot_client(), empty_rectangle(1.0, 1.0)
    readings = np.empty((distances, angles, len(model.places)), np.float32)
    for row, block in enumerate(readings):
        surface = model.radius + first_gap + row * gap_step
        if target == "wall":
            world = Collector(client, room, (0.5 - surface, 0.0, 0.0))
        else:
            world = Collector(client, room, (0.0, 0.0, 0.0), [(surface + body.CYLINDER_RADIUS, 0.0)])
        sensors = Infrared(world.robot, model)
        centre, _ = client.getBasePositionAndOrientation(world.robot.id)
        for angle in range(angles):  # turning left takes the object clockwise
            client.resetBasePositionAndOrientation(world.robot.id, centre, turned(math.tau * angle / angles))
            block[angle] = sensors.read()
    client.close()
    return Samples(readings, first_gap, gap_step)
