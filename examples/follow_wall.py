"""A wheeled task of one's own: drive along a wall, keeping it on the right.

modevo evolve --task examples/follow_wall.py profile=thymio generations=40 --out runs/wall
modevo evaluate runs/wall --task examples/follow_wall.py --backend pybullet
modevo launch drive controller:=runs/wall task:=examples/follow_wall.py robot:=thymio
"""

from dataclasses import dataclass

from modevo_ros.kit import CONTACTS, Lanes, WheeledState, WheeledTask, cast_ray, cos, setting, sin, stage


class State(WheeledState):
    followed: Lanes  # the distance driven forwards with a wall on the right, m


@dataclass(frozen=True)
class FollowWall(WheeledTask):
    name = "follow_wall"
    measures = ("followed", *CONTACTS)
    weights = {"followed": 1.0, "fault": -0.5}  # noqa: RUF012

    within: float = setting(2.0, "The wall must be this many robot radii from the centre, or fewer.", low=1, high=10)

    @stage
    def referee(self, s: State):
        robot, reach = s.robot, self.within * self.profile.radius
        ahead_x, ahead_y = cos(robot.heading), sin(robot.heading)
        has_wall = cast_ray(self.plan, s, robot.x, robot.y, ahead_y, -ahead_x, reach) < reach
        s.followed += has_wall * ((robot.x - s.previous.x) * ahead_x + (robot.y - s.previous.y) * ahead_y)
        s.done = s.hit_wall + s.hit_cylinder > 0.0

    def terms(self, tally):
        flat_out = self.steps * self.period * self.profile.max_speed
        return {"followed": tally["followed"] / flat_out, "fault": tally.any_of(CONTACTS)}
