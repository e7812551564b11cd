"""A robot's distance readings as the controller's inputs. Infinities and NaN mean what REP 117 says."""

import math
from collections.abc import Sequence

import numpy as np

from modevo_ros.robots.hardware import HardwareError
from modevo_ros.tasks.roaming.profile import Profile


def from_range(profile: Profile, distance: float, max_range: float) -> float:
    """The closeness for one `Range` message. A distance under the sensor's minimum counts as touching."""
    if math.isnan(distance):
        raise HardwareError("is NaN")
    if _means_nothing(profile, np.array(distance)) or distance >= max_range > 0:
        return 0.0
    return profile.closeness(distance)


def from_scan(
    profile: Profile, distances: Sequence[float], first_angle: float, angle_step: float, limits: tuple[float, float]
) -> list[float]:
    """The closeness of the nearest return in each sensor's sector. Rays outside the laser's `limits` are dropped."""
    rays = np.asarray(distances, np.float64)
    returned = (rays >= limits[0]) & (rays <= limits[1]) & ~_means_nothing(profile, rays) | (rays == -math.inf)
    if not (returned | (rays > limits[1])).any():
        raise HardwareError("has no valid ray, as if the laser were covered or not turning")
    angles = math.radians(profile.scan_turn_deg) + first_angle + angle_step * np.arange(len(rays))
    least_cosine, values = math.cos(math.radians(profile.field_of_view_deg) / 2) - 1e-6, []
    for sensor in profile.sensors:
        sector = np.cos(angles - math.radians(sensor.bearing_deg)) >= least_cosine
        if not sector.any():
            raise HardwareError(f"has no ray in the sector '{sensor.name}', at {sensor.bearing_deg:g}°")
        values.append(profile.closeness(float(rays[sector & returned].min(initial=math.inf))))
    return values


def _means_nothing(profile: Profile, distances: np.ndarray) -> np.ndarray:
    """Messages carry float32, so the comparison does too."""
    return np.isin(distances.astype(np.float32), np.array(profile.nothing_seen, np.float32))
