"""How much the native robot differs from one episode to the next."""

from dataclasses import dataclass

from modevo_ros.files.schema import setting


@dataclass(frozen=True)
class Variation:
    """Each value is drawn afresh for an episode, evenly within its bounds. The test protocol has none."""

    reach: float = setting(0.0, "Each sensor sees up to this much nearer or further, m.", low=0, high=0.02)
    surface: float = setting(0.0, "Walls, and cylinders, show up to this much nearer or further, m.", low=0, high=0.02)
    bearing: float = setting(0.0, "Each sensor is turned by up to this, rad.", low=0, high=0.5)
    width: float = setting(0.0, "Each sensor's beam is wider or narrower by up to this share.", low=0, high=0.6)
    falloff: float = setting(0.0, "Readings fall with distance faster or slower by up to this share.", low=0, high=0.6)
    lumps: float = setting(
        0.0, "Each sensor's reach ripples with bearing and distance by up to this, m.", low=0, high=0.02
    )
    noise: float = setting(0.0, "`sensors.noise` is higher or lower by up to this.", low=0, high=1)
    wheel_gain: float = setting(0.0, "Each wheel is faster or slower by up to this share.", low=0, high=0.9)
    slip: float = setting(0.0, "Each step's wheel travel scatters by up to this share (s.d.).", low=0, high=0.4)
    delay: float = setting(0.0, "Wheel commands arrive up to this share of a step late.", low=0, high=1)
    body: float = setting(0.0, "The robot collides up to this much sooner, m.", low=0, high=0.01)
    grasp: float = setting(0.0, "The gripper's windows shrink by up to this on every side, m.", low=0, high=0.02)
