"""The queries that a stage can ask of an arena: the distance to the nearest thing, and what a ray hits, in metres."""

from modevo_ros.kernels.compiling import inline
from modevo_ros.kernels.grid import cell_of
from modevo_ros.kernels.lanes import Lanes, Mask, sqrt, to_lanes, to_words, where
from modevo_ros.kernels.layout import Rows
from modevo_ros.kernels.maths import any_lane, maximum, minimum
from modevo_ros.kernels.memory import gather
from modevo_ros.tasks.wheeled.plan import FloorPlan, Room
from modevo_ros.tasks.wheeled.state import FAR, ArenaState, Cylinder
from modevo_ros.tasks.wheeled.walls import (
    as_ray_target,
    nearest_point,
    ray_nearness,
    wall_relative_to,
    walls_in_sight,
    walls_nearest,
)

Directions = tuple[tuple[Lanes, Lanes], ...]
"""The cosine and the sine of each ray's direction."""


@inline
def distance_squared(cylinder: Cylinder, x: Lanes, y: Lanes) -> Lanes:
    """Return the squared distance from a point to a cylinder's axis; over FAR unless it is on the floor."""
    return (cylinder.x - x) ** 2 + (cylinder.y - y) ** 2 + cylinder.place * FAR


@inline
def nearest_axis_squared(s: ArenaState, count: int, x: Lanes, y: Lanes) -> Lanes:
    """Return the squared distance from a point to the nearest axis among the first `count` cylinders."""
    closest = to_lanes(FAR)
    for index in range(count):
        closest = minimum(closest, distance_squared(s.cylinders[index], x, y))
    return closest


@inline
def near_cylinder(plan: FloorPlan, s: ArenaState, count: int, x: Lanes, y: Lanes, gap: Lanes) -> Mask:
    """Return whether a point is within `gap` of the side of one of the first `count` cylinders."""
    return nearest_axis_squared(s, count, x, y) < (gap + plan.cylinder_radius) ** 2


@inline
def cylinder_distance(plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes) -> Lanes:
    """Return the distance from a point to the side of the nearest cylinder; negative inside one."""
    return sqrt(nearest_axis_squared(s, len(s.cylinders), x, y)) - plan.cylinder_radius


@inline
def _check_sight(room: Room, limit: Lanes) -> None:
    if not room.walls.few and any_lane(to_lanes(limit) > room.sight):
        raise ValueError("the limit is beyond the arena's sight. Lower it, or raise the task's `sight`")


@inline
def wall_distance(plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, limit: Lanes) -> Lanes:
    """Return what `obstacle_distance` does, for walls alone. Outside a rectangle it is negative."""
    room = plan.room
    if room.is_rectangle:
        return minimum(minimum(0.5 * room.width - abs(x), 0.5 * room.height - abs(y)), limit)
    _check_sight(room, limit)
    first, count = walls_nearest(room.walls, s.room, x, y, limit)
    closest, number = to_lanes(FAR), 0
    while any_lane(count > number):
        to_x, to_y = nearest_point(wall_relative_to(room.walls, first, count, number, x, y))
        closest, number = minimum(closest, to_x * to_x + to_y * to_y), number + 1
    return minimum(sqrt(closest), limit)


@inline
def way_to_wall(plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, limit: Lanes) -> tuple[Lanes, Lanes]:
    """Return the vector from a point to the nearest place on a wall, or (0, 0) if none is within `limit`."""
    _check_sight(plan.room, limit)
    first, count = walls_nearest(plan.room.walls, s.room, x, y, limit)
    closest, way_x, way_y, number = to_lanes(limit * limit), to_lanes(0.0), to_lanes(0.0), 0
    while any_lane(count > number):
        to_x, to_y = nearest_point(wall_relative_to(plan.room.walls, first, count, number, x, y))
        squared = to_x * to_x + to_y * to_y
        way_x, way_y = where(squared < closest, to_x, way_x), where(squared < closest, to_y, way_y)
        closest, number = minimum(closest, squared), number + 1
    return way_x, way_y


@inline
def obstacle_distance(plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, limit: Lanes) -> Lanes:
    """Return the distance from a point of free space to the nearest wall or cylinder, or `limit` if that is further.

    A low limit is quicker. In a room of many walls it can be no more than the plan's sight.
    """
    return minimum(wall_distance(plan, s, x, y, limit), cylinder_distance(plan, s, x, y))


@inline
def _ray_in_sight(room: Room, version: Lanes, x: Lanes, y: Lanes, along_x: Lanes, along_y: Lanes) -> Lanes:
    """Return 1 / the distance at which a ray hits one of the walls in sight of its start; 0 if it hits none."""
    first, count = walls_in_sight(room.walls, version, x, y)
    nearness, number = to_lanes(0.0), 0
    while any_lane(count > number):
        target = as_ray_target(wall_relative_to(room.walls, first, count, number, x, y))
        nearness, number = maximum(nearness, ray_nearness(target, along_x, along_y)), number + 1
    return nearness


@inline
def ray_to_wall(
    plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, along_x: Lanes, along_y: Lanes, limit: float
) -> Lanes:
    """Return what `cast_ray` does, for a ray that passes through cylinders."""
    room, distance, gone = plan.room, to_lanes(limit), 0.0
    hop = limit if room.walls.few else 0.99 * room.sight  # hops overlap, so that none starts just behind a wall
    while any_lane(distance > gone):
        ahead = 1.0 / _ray_in_sight(room, s.room, x + gone * along_x, y + gone * along_y, along_x, along_y)
        distance = where(ahead <= hop / 0.99, minimum(distance, gone + ahead), distance)
        gone += hop
    return distance


@inline
def cast_ray(plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, along_x: Lanes, along_y: Lanes, limit: float) -> Lanes:
    """Return how far a ray from (x, y) goes to a wall or cylinder, or `limit` if that is further.

    `along_x` and `along_y` are the cosine and the sine of its direction.
    """
    return _stopped_by_cylinders(plan, s, x, y, along_x, along_y, ray_to_wall(plan, s, x, y, along_x, along_y, limit))


@inline
def cast_rays(
    plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, directions: Directions, limit: float, distances: Rows
) -> None:
    """Write `cast_ray` for each of the `directions` from one point into the first rows of `distances`.

    It is quicker than as many calls. In a room of many walls, `limit` can be no more than the plan's sight.
    """
    _check_sight(plan.room, limit)
    first, count = walls_in_sight(plan.room.walls, s.room, x, y)
    nearness, number = distances, 0
    for ray in range(len(directions)):
        nearness[ray] = 0.0
    while any_lane(count > number):
        target, number = as_ray_target(wall_relative_to(plan.room.walls, first, count, number, x, y)), number + 1
        for ray, (along_x, along_y) in enumerate(directions):
            nearness[ray] = maximum(nearness[ray], ray_nearness(target, along_x, along_y))
    for ray, (along_x, along_y) in enumerate(directions):
        distances[ray] = _stopped_by_cylinders(plan, s, x, y, along_x, along_y, minimum(1.0 / nearness[ray], limit))


@inline
def _stopped_by_cylinders(
    plan: FloorPlan, s: ArenaState, x: Lanes, y: Lanes, along_x: Lanes, along_y: Lanes, distance: Lanes
) -> Lanes:
    """Return how far a ray goes to a cylinder, or `distance` if that is further."""
    for cylinder in s.cylinders:
        to_x, to_y = cylinder.x - x, cylinder.y - y
        ahead, aside = to_x * along_x + to_y * along_y, to_y * along_x - to_x * along_y
        distance = minimum(distance, ray_to_disc(ahead, aside, plan.cylinder_radius) + cylinder.place * FAR)
    return distance


@inline
def ray_to_disc(ahead: Lanes, aside: Lanes, radius: float) -> Lanes:
    """Return how far a ray goes to a disc whose centre is that far `ahead` and `aside`; FAR for a miss."""
    depth = radius * radius - aside * aside
    return where((depth > 0.0) & (ahead > 0.0), maximum(ahead - sqrt(maximum(depth, 0.0)), 0.0), FAR)


@inline
def space_at(room: Room, version: Lanes, x: Lanes, y: Lanes) -> Lanes:
    """Return the value of `free_space` at a point of a room that is not a rectangle."""
    return gather(room.space.values, to_words(cell_of(room.space, x, y, version, room.versions)))
