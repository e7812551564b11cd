"""Infrared sensors as fans of rays. They know only how far each ray went and how squarely it struck.

A sensor reads

    clip(mean over its rays of exp((reach − distance) / decay − taper · u²) · cos(incidence) − floor, 0, 1),

where u is a ray's place in the fan, from −1 to 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from modevo_ros.bullet.client import BASE
from modevo_ros.bullet.rangers import DistanceSensors
from modevo_ros.bullet.wheeled import WheeledRobot
from modevo_ros.tasks.scene import RangeReading, Shape, turned
from modevo_ros.tasks.wheeled import khepera_body as body
from modevo_ros.tasks.wheeled.scene import Place, beam_shape
from modevo_ros.tasks.world import Values

RAYS = 5  # in a fan; seven fit no better


@dataclass(frozen=True)
class RayModel:
    """A robot's sensors, in metres and radians. Angles are anticlockwise from the heading."""

    places: tuple[float, ...]  # on the rim
    pointing: tuple[float, ...]  # of each sensor's frame in the URDF
    aims: tuple[float, ...]  # of the middle of each fan
    reaches: tuple[float, ...]
    decay: float
    taper: float
    floor: float
    half_fan: float
    length: float  # of a ray
    radius: float = body.RADIUS
    height: float = body.IR_HEIGHT

    def rays(self) -> tuple[Values, Values]:
        """Return the rays' starts in metres and unit directions in the robot's frame, each (sensors, RAYS, 3)."""
        places = np.repeat(np.array(self.places)[:, None], RAYS, 1)
        angles = np.array(self.aims)[:, None] + self.half_fan * np.linspace(-1, 1, RAYS)
        starts = [
            self.radius * np.cos(places),
            self.radius * np.sin(places),
            np.full_like(places, self.height),
        ]
        return np.stack(starts, -1), np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], -1)

    def gains(self) -> Values:
        """Return what each ray adds to its reading at no distance and square on, of shape (sensors, RAYS)."""
        across = np.linspace(-1, 1, RAYS)
        return np.exp(np.array(self.reaches)[:, None] / self.decay - self.taper * across**2) / RAYS


def respond(model: RayModel, gains: Values, distances: Values, cosines: Values) -> Values:
    """Return readings from 0 to 1, of shape (..., sensors), for rays of shape (..., sensors, RAYS).

    `distances` are in metres, and `cosines` are of the angles of incidence. A ray that hits nothing has a cosine of 0.
    """
    light = (gains * np.exp(distances / -model.decay) * cosines).sum(-1)
    return np.minimum(np.maximum(light - model.floor, 0.0), 1.0)


# Fitted to the native formula by benchmarks/pybullet_infrared.py. The fan and the rays' length are ours.
KHEPERA_RAYS = RayModel(
    places=body.IR_PLACES,
    pointing=body.IR_POINTING,
    aims=tuple(map(math.radians, (73.2, 40.7, -2.8, -23.3, -46.8, -89.1, 164.0, 184.7))),
    reaches=(0.02555, 0.02514, 0.02389, 0.02106, 0.02611, 0.02988, 0.02575, 0.03049),
    decay=0.00576,
    taper=1.25,
    floor=0.05,
    half_fan=math.radians(56),
    length=0.06,
)


class Infrared(DistanceSensors):
    """A robot's first `count` sensors, or all of them. They answer at once, so they always look from where it is."""

    def __init__(self, robot: WheeledRobot, model: RayModel = KHEPERA_RAYS, count: int | None = None) -> None:
        self.robot, self.model = robot, model
        self._starts, self._directions = (rays[:count] for rays in model.rays())
        self._gains = model.gains()[:count]
        # PyBullet takes a body's rays from its centre of mass.
        client = robot.client
        starts = client.scale * self._starts - client.getDynamicsInfo(robot.id, BASE)[3]
        ends = starts + client.scale * model.length * self._directions
        self._ends = starts.reshape(-1, 3).tolist(), ends.reshape(-1, 3).tolist()

    def read(self, place: Place | None = None) -> Values:
        """Return the readings, of shape (sensors,). Each is from 0 to 1, and higher when something is closer."""
        return respond(self.model, self._gains, *self._cast())

    def ranges(self, place: Place | None = None) -> tuple[RangeReading, ...]:
        """Return the nearest hit of each sensor's fan, as a `Range` message would give it."""
        distances, cosines = self._cast()
        nearest = np.where(cosines > 0, distances, np.inf).min(-1).tolist()
        view, length = 2 * self.model.half_fan, self.model.length
        seats = zip(self._starts[:, 0].tolist(), self.model.pointing, nearest, strict=False)
        return tuple(
            RangeReading(f"ir_{index}", tuple(start), turned(pointing), view, length, distance)
            for index, (start, pointing, distance) in enumerate(seats)
        )

    def shapes(self) -> list[Shape]:
        """Return each sensor's rays for drawing. A ray ends at what it hits, or where that would go unnoticed."""
        distances, cosines = self._cast()
        noticed = self.model.decay * np.log(self._gains / self.model.floor)
        tips = self._starts + self._directions * np.minimum(distances, noticed)[..., None]
        rays = np.stack([self._starts, tips], 2) @ self._rotation().T + self.robot.pose()[0]
        readings = respond(self.model, self._gains, distances, cosines).tolist()
        return [
            beam_shape(((tuple(start), tuple(tip)) for start, tip in fan), reading)
            for fan, reading in zip(rays.tolist(), readings, strict=True)
        ]

    def _rotation(self) -> Values:
        return np.reshape(self.robot.client.getMatrixFromQuaternion(self.robot.pose()[1]), (3, 3))

    def _cast(self) -> tuple[Values, Values]:
        """Return each ray's length in metres and its cosine of incidence, both of shape (sensors, RAYS)."""
        hits = self.robot.client.rayTestBatch(*self._ends, parentObjectUniqueId=self.robot.id)
        shape = self._gains.shape
        if all(hit[0] < 0 for hit in hits):
            return np.full(shape, self.model.length), np.zeros(shape)
        found = np.array([(fraction, *normal) for _, _, fraction, _, normal in hits]).reshape(*shape, 4)
        cosines = -((found[..., 1:] @ self._rotation()) * self._directions).sum(-1)
        return found[..., 0] * self.model.length, np.maximum(cosines, 0.0)
