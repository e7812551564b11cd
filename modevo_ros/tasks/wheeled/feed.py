"""When a robot's readings come: at a rate, late, and now and then not at all.

Nothing but the robot moves, so an old reading is one taken from an old pose. Both simulators ask for that pose here.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Self

from modevo_ros.files.schema import SettingError
from modevo_ros.kernels.chance import Stream, uniform, uniform_where
from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.lanes import Lanes, Mask, where
from modevo_ros.kernels.maths import any_lane, clip, wrap
from modevo_ros.tasks.wheeled.profile import Profile
from modevo_ros.tasks.wheeled.state import Pose

MAX_TRAIL = 12  # poses


@dataclass(frozen=True)
class Timing:
    """A profile's timing, in control steps.

    Attributes:
        interval: Between two readings; 0 if each step has one of its own.
        trail: How many past poses it takes to span the latency; 0 if each reading is of the present.
    """

    interval: float
    latency: float
    dropouts: float
    timeout: float
    trail: int

    @classmethod
    def of(cls, profile: Profile, period: float) -> Self:
        """Return a profile's timing for a control period of this many seconds."""
        interval, latency = 1 / (profile.rate * period) if profile.rate else 0.0, profile.latency / period
        trail = math.ceil(latency) + 2 if interval or latency or profile.dropouts else 0
        if trail > MAX_TRAIL:
            raise SettingError("period", f"is {period:g}; it must be at least profile.latency / {MAX_TRAIL - 2}.")
        return cls(interval, latency, profile.dropouts, profile.timeout / period, trail)


class Feed:
    """The newest reading that has come. Times are in control steps."""

    pose: Pose  # from which it was taken
    taken: Lanes
    following: Lanes  # when the next is, or was, taken
    stale: Lanes  # 1 while it is older than the profile's timeout, so that the wheels stop
    trail: Annotated[list[Pose], MAX_TRAIL]  # the robot's poses, from the present back


@inline
def _copy(target: Pose, source: Pose) -> None:
    target.x, target.y, target.heading = source.x, source.y, source.heading


@inline
def start_feed(timing: Timing, random: Stream, feed: Feed, robot: Pose) -> None:
    """Begin with a robot that has stood still, and a sensor at a random point of its cycle."""
    _copy(feed.pose, robot)
    if timing.trail:
        feed.taken = -timing.latency - uniform(random, 0.0, timing.interval)
        feed.following = feed.taken + (timing.interval or 1.0)
        for age in range(timing.trail):
            _copy(feed.trail[age], robot)


@inline
def advance_feed(timing: Timing, random: Stream, feed: Feed, robot: Pose, now: Lanes) -> None:
    """Take the readings that have come by step `now`, at which the robot has this pose."""
    if not timing.trail:
        _copy(feed.pose, robot)
        return
    for age in range(timing.trail - 1, 0, -1):
        _copy(feed.trail[age], feed.trail[age - 1])
    _copy(feed.trail[0], robot)
    before = feed.taken
    newest = now - timing.latency + 1e-3  # the latest moment whose reading can have come
    while any_lane(feed.following <= newest):
        due = feed.following <= newest
        feed.taken = where(due & (uniform_where(random, due, 0.0, 1.0) >= timing.dropouts), feed.following, feed.taken)
        feed.following += due * (timing.interval or 1.0)
    _look_back(timing, feed, now - feed.taken, feed.taken > before)
    feed.stale = now - feed.taken - timing.latency > timing.timeout


@inline
def _look_back(timing: Timing, feed: Feed, lag: Lanes, fresh: Mask) -> None:
    """Set the feed's pose to the robot's of `lag` steps ago, in the lanes that have a `fresh` reading."""
    x, y, heading = feed.trail[0].x, feed.trail[0].y, feed.trail[0].heading
    for age in range(1, timing.trail):
        newer, older, share = feed.trail[age - 1], feed.trail[age], clip(lag - (age - 1), 0.0, 1.0)
        x, y = x + share * (older.x - newer.x), y + share * (older.y - newer.y)
        heading += share * wrap(older.heading - newer.heading)
    pose = feed.pose
    pose.x, pose.y, pose.heading = where(fresh, x, pose.x), where(fresh, y, pose.y), where(fresh, heading, pose.heading)
