"""A robot's raw distance readings as a controller's inputs. The bridge and PyBullet both go by these rules.

Infinities and NaN mean what REP 117 says. The rest follows from one rule: an unseen direction is never free space.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modevo_ros.errors import ModevoError
from modevo_ros.tasks.wheeled.profile import Profile, closeness
from modevo_ros.tasks.world import Values

Flags = NDArray[np.bool_]

BINS = 360  # a scan is resampled to one distance a degree, anticlockwise from straight ahead

# Ours.
NARROW_GAP = 8  # degrees; something 2 cm wide in a blind zone of 15 cm hides more rays than this
LOST_RAY = 2  # degrees; a gap of no more is a ray that was lost, as lasers do all the time
AT_RANGE_LIMIT = 0.85  # a wall at this share of the laser's range may well go on beyond it
AT_BLIND_EDGE = 0.02  # m; a surface this near the blind zone may well go on inside it
OWN_APPROACH = 0.06  # m that something may come nearer by itself between two scans
IN_THE_WAY = 60  # degrees to either side of the direction of travel


class BadReading(ModevoError):
    """A reading says that the sensor is not working. Its text follows the words "The reading"."""


class Scan(NamedTuple):
    """The fields of a `sensor_msgs/LaserScan` that a reader uses. Angles are in radians, and lengths in metres."""

    ranges: Values
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float


def _means_nothing(profile: Profile, distances: ArrayLike) -> Flags:
    """Return which distances are the robot's values for "nothing seen", compared in float32 as messages carry them."""
    return np.isin(np.asarray(distances, np.float32), np.array(profile.nothing_seen, np.float32))


def _clipped_closeness(profile: Profile, distances: ArrayLike) -> Values:
    return closeness(profile, np.asarray(distances)).clip(0, 1)


class RangeReader:
    """Reads one `Range` sensor. It keeps the last distance, since "nothing seen" may also mean the blind zone."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._last = profile, 0.0  # until it has measured something, that may be in the blind zone

    def read(self, distance: float, min_range: float, max_range: float) -> float:
        """Return the closeness, from 0 to 1, for one message in metres. Under `min_range` counts as touching."""
        profile = self._profile
        if math.isnan(distance):
            raise BadReading("is NaN")
        if _means_nothing(profile, distance):
            may_be_inside = profile.blind_zone > 0 and self._last <= profile.blind_zone + OWN_APPROACH
            return float(may_be_inside and distance == 0)
        self._last = math.inf if distance >= max_range > 0 else 0.0 if distance < min_range else distance
        return float(_clipped_closeness(profile, self._last))


class ScanReader:
    """Reads a laser's sectors, and works out whether a ray that measured nothing is too near or too far.

    Many lasers give one value for both. Such a gap is open space if it is narrow, or if it lies beside a wall at the
    limit of the range or where the last scan had a gap. Otherwise it is in doubt, as is a gap into which something
    near has vanished. A direction in doubt reads as touching, until it measures something again or the
    robot has driven so far that nothing could still be hidden there.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        degrees = np.arange(BINS)
        aside = (degrees - np.array([[sensor.bearing_deg] for sensor in profile.sensors]) + 180) % 360 - 180
        self._sectors = np.abs(aside) <= profile.field_of_view_deg / 2 + 1e-6
        visible = np.array([degree for degree in range(BINS) if not profile.is_hidden(degree)])
        self._stand_in = visible[np.abs((degrees[:, None] - visible + 180) % 360 - 180).argmin(axis=1)]
        self._last = np.full(BINS, np.inf)  # NaN in a gap
        self._doubt = np.zeros(BINS)  # the metres that the robot must yet drive before a gap counts as open
        self._driven = self._turned = 0.0

    def moved(self, metres: float, radians: float) -> None:
        """Take note of how far the robot has driven and turned since the last call."""
        self._driven, self._turned = self._driven + abs(metres), self._turned + abs(radians)

    def read(self, scan: Scan) -> Values:
        """Return each sector's closeness, of shape (sensors,), for a new scan. Raises `BadReading` for a broken one."""
        profile, distances = self._profile, self._resampled(scan)
        blind = max(profile.blind_zone, scan.range_min) or profile.near or profile.radius
        self._doubt = self._new_doubt(distances, blind, min(scan.range_max, profile.scan_range))
        self._last, self._driven, self._turned = distances, 0.0, 0.0
        taken_as = np.where(np.isnan(distances), np.where(self._doubt > 0, 0.0, np.inf), distances)
        return _clipped_closeness(profile, np.where(self._sectors, taken_as, np.inf).min(axis=1))

    def is_blocked(self, speed: float) -> bool:
        """Return whether driving forwards, or for a negative `speed` backwards, leads towards a direction in doubt."""
        way = np.arange(-IN_THE_WAY, IN_THE_WAY + 1) + (BINS // 2 if speed < 0 else 0)
        return bool(self._doubt[way].any())

    def _resampled(self, scan: Scan) -> Values:
        """Return the least distance in each degree: 0 if too near, infinite if too far, and NaN if there is none."""
        profile, rays = self._profile, np.asarray(scan.ranges, np.float64)
        if not (math.isfinite(scan.angle_min) and 0 < abs(scan.angle_increment) <= math.pi):
            raise BadReading(f"has angle_min {scan.angle_min} and angle_increment {scan.angle_increment}")
        values = np.where(rays < scan.range_min, 0.0, np.where(rays > scan.range_max, np.inf, rays))
        values[_means_nothing(profile, rays)] = np.nan
        parts = math.ceil(2 * abs(math.degrees(scan.angle_increment)))  # so that no degree falls between two rays
        steps = (np.arange(len(rays))[:, None] + (np.arange(parts) + 0.5) / parts - 0.5).ravel()
        angles = np.degrees(scan.angle_min + scan.angle_increment * steps) * (-1 if profile.scan_upside_down else 1)
        bins = np.rint(angles + profile.scan_turn_deg).astype(np.intp) % BINS
        distances = np.full(BINS, np.nan)
        np.fmin.at(distances, bins, np.repeat(values, parts))
        covered, numbers = (np.isin(np.arange(BINS), some) for some in (bins, bins[~np.isnan(rays).repeat(parts)]))
        for flags, problem in ((~covered & (not profile.scan_trimmed), "no ray"), (covered & ~numbers, "NaN")):
            lacking = 2 * (self._sectors & flags[self._stand_in]).sum(axis=1) > self._sectors.sum(axis=1)
            if lacking.any():
                sensor = profile.sensors[lacking.argmax()]
                raise BadReading(f"has {problem} in most of the sector '{sensor.name}', at {sensor.bearing_deg:g}°")
        distances = distances[self._stand_in]
        if np.isnan(distances).all():
            raise BadReading("has no valid ray, as if the laser were covered or not turning")
        return distances

    def _new_doubt(self, distances: Values, blind: float, reach: float) -> Values:
        """Return how many metres the robot must drive before each direction counts as open, of shape (BINS,)."""
        gap, last = np.isnan(distances), self._last
        shift = min(math.ceil(math.degrees(self._turned + self._driven / blind)), BINS // 2)  # at most, of any thing
        width, beside = _gaps(distances)
        is_open = (
            (width < NARROW_GAP) | (beside >= AT_RANGE_LIMIT * reach) | _widened(np.isnan(last), shift + NARROW_GAP)
        )
        near = blind + self._driven + OWN_APPROACH
        entering = _widened(last <= near, shift) & ((width >= NARROW_GAP) | ~_widened(distances <= near, 2 * shift + 2))
        going_on_inside = _widened(distances <= blind + AT_BLIND_EDGE, NARROW_GAP)
        remaining = _widened(self._doubt, shift) - self._driven
        doubt = np.where(~is_open | entering | going_on_inside, 2 * blind, remaining.clip(0))
        return doubt * (gap & (width > LOST_RAY))


def _widened(values: NDArray[Any], degrees: int) -> NDArray[Any]:
    """Return, for each direction, the largest of the values within so many degrees of it."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, degrees, "wrap"), 2 * degrees + 1).max(axis=1)


def _gaps(distances: Values) -> tuple[NDArray[np.intp], Values]:
    """Return, for each direction in a gap, the gap's width and the larger of the two distances that border it."""
    measured = np.flatnonzero(~np.isnan(distances))
    following = np.searchsorted(measured, np.arange(BINS))
    before, after = measured[following - 1], measured[following % len(measured)]
    return (after - before - 1) % BINS, np.maximum(distances[before], distances[after])
