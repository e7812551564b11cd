"""Range sensors and lasers as rays. What they measure goes through the same readers as a robot's messages."""

import math
from abc import ABC, abstractmethod

import numpy as np

from modevo_ros.bullet.client import Client
from modevo_ros.errors import ModevoError
from modevo_ros.tasks.scene import RangeReading, turned
from modevo_ros.tasks.wheeled import khepera_body
from modevo_ros.tasks.wheeled.profile import Profile
from modevo_ros.tasks.wheeled.readers import RangeReader, Scan, ScanReader
from modevo_ros.tasks.wheeled.scene import Place
from modevo_ros.tasks.world import Values

RAY_SPACING_DEG = 3.0  # at most, in a range sensor's fan; ours
LASER_RAYS = 360


class DistanceSensors(ABC):
    """A profile's sensors in PyBullet."""

    @abstractmethod
    def read(self, place: Place) -> Values:
        """Return each sensor's value from 0 to 1, for a new reading from this place. It may raise `BadReading`."""

    @abstractmethod
    def ranges(self, place: Place) -> tuple[RangeReading, ...]:
        """Return what the robot's `Range` messages would say."""

    def scan(self, place: Place) -> Scan | None:
        """Return what its `LaserScan` would say, if it has a laser."""
        return None

    def moved(self, metres: float, radians: float) -> None:  # noqa: B027 - only a laser's reader needs it
        """Take note of how far the robot was commanded to drive and turn in a step."""

    def is_blocked(self, speed: float) -> bool:
        """Return whether the bridge would keep the robot from driving forwards, or at a negative `speed` backwards."""
        return False


class _Rays:
    """Level rays from points of the robot. `seats` has a row of x, y and bearing for each, in metres and radians."""

    def __init__(self, client: Client, profile: Profile, seats: Values, length: float) -> None:
        self._client, self._profile, self._seats, self._length = client, profile, seats, length
        self.height = khepera_body.IR_HEIGHT * profile.radius / khepera_body.RADIUS

    def distances(self, place: Place) -> Values:
        """Return how far each ray goes, in metres; infinite if it hits nothing."""
        (x, y, heading), (ahead, left, bearing) = place, self._seats.T
        starts = complex(x, y) + (ahead + 1j * left) * np.exp(1j * heading)
        ends = starts + self._length * np.exp(1j * (heading + bearing))
        points = (np.column_stack([p.real, p.imag, np.full(len(p), self.height)]) for p in (starts, ends))
        hits = self._client.rayTestBatch(*((self._client.scale * each).tolist() for each in points))
        return np.array([self._length * share if other >= 0 else math.inf for other, _, share, _, _ in hits])

    def reported(self, distances: Values) -> Values:
        """Return distances as the robot's driver gives them: with its own value, or REP 117's, for too near or far."""
        distances = np.where(distances < self._profile.blind_zone, -math.inf, distances)
        for nothing in self._profile.nothing_seen[:1]:
            distances[(distances == math.inf) | (distances == -math.inf) & (nothing == 0)] = nothing
        return distances


class RangeFans(DistanceSensors):
    """Range sensors, each of which is a fan of rays and reports the shortest."""

    def __init__(self, client: Client, profile: Profile) -> None:
        self._profile, self._seats = profile, profile.seats()
        count = 2 * math.ceil(profile.field_of_view_deg / RAY_SPACING_DEG / 2) + 1
        fan = math.radians(profile.field_of_view_deg) * np.linspace(-0.5, 0.5, count)
        seats = np.array([(x, y, bearing + aside) for x, y, bearing in self._seats for aside in fan])
        self._rays = _Rays(client, profile, seats, profile.far)
        self._readers = [RangeReader(profile) for _ in self._seats]

    def read(self, place: Place) -> Values:
        readings = zip(self._readers, self.ranges(place), strict=True)
        return np.array([reader.read(each.distance, 0.0, each.max_range) for reader, each in readings])

    def ranges(self, place: Place) -> tuple[RangeReading, ...]:
        rays, view = self._rays, math.radians(self._profile.field_of_view_deg)
        distances = rays.reported(rays.distances(place).reshape(len(self._seats), -1).min(axis=1)).tolist()
        return tuple(
            RangeReading(f"ir_{index}", (x, y, rays.height), turned(bearing), view, self._profile.far, distance)
            for index, ((x, y, bearing), distance) in enumerate(zip(self._seats, distances, strict=True))
        )


class Laser(DistanceSensors):
    """A laser scanner with one ray a degree, all the way round."""

    def __init__(self, client: Client, profile: Profile) -> None:
        (x, y), *others = {seat[:2] for seat in profile.seats()}
        if others:
            raise ModevoError(f"The sectors of {profile.name}'s laser have several places. Give all the same x and y.")
        angles = np.linspace(0, math.tau, LASER_RAYS, endpoint=False)
        bearings = math.radians(profile.scan_turn_deg) + (-angles if profile.scan_upside_down else angles)
        self._rays = _Rays(client, profile, np.array([(x, y, bearing) for bearing in bearings]), profile.scan_range)
        self._profile, self._reader = profile, ScanReader(profile)

    def read(self, place: Place) -> Values:
        return self._reader.read(self.scan(place))

    def ranges(self, place: Place) -> tuple[RangeReading, ...]:
        return ()

    def scan(self, place: Place) -> Scan:
        ranges = self._rays.reported(self._rays.distances(place))
        return Scan(ranges, 0.0, math.tau / LASER_RAYS, self._profile.blind_zone, self._profile.scan_range)

    def moved(self, metres: float, radians: float) -> None:
        self._reader.moved(metres, radians)

    def is_blocked(self, speed: float) -> bool:
        return self._reader.is_blocked(speed)
