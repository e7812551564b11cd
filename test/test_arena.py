"""Arenas against Shapely: queries, sensors and layouts, for rectangles, walls, maps and random rooms."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from wheeled_support import flat, obstacles, ray_lengths, task_of, write_map

from modevo_ros import ModevoError
from modevo_ros.kit import (
    Grid,
    Lanes,
    WheeledState,
    WheeledTask,
    cast_ray,
    cos,
    derived,
    look_up,
    obstacle_distance,
    sin,
    stage,
)
from modevo_ros.tasks.seeds import Purpose, episode_seeds
from modevo_ros.tasks.wheeled.arena import Arena
from modevo_ros.tasks.wheeled.profile import load_profile

RAY_LIMIT = 5.0
SQUARE = [[0, 0, 3, 0], [3, 0, 3, 3], [3, 3, 0, 3], [0, 3, 0, 0]]
PICTURE = np.arange(12.0).reshape(3, 4)


class Asked(WheeledState):
    distance: Lanes
    ray: Lanes
    value: Lanes


@dataclass(frozen=True)
class Asking(WheeledTask):
    name = "asking"
    measures = ("distance",)
    weights = {"distance": 1.0}  # noqa: RUF012

    @derived
    def picture(self) -> Grid:
        return Grid.of(PICTURE, left=-1, bottom=0.5, cell_size=0.5)

    @stage
    def referee(self, s: Asked):
        robot = s.robot
        s.distance = obstacle_distance(self.plan, s, robot.x, robot.y, self.profile.far)
        s.ray = cast_ray(self.plan, s, robot.x, robot.y, cos(robot.heading), sin(robot.heading), RAY_LIMIT)
        s.value = look_up(self.picture, robot.x, robot.y)


@pytest.fixture(scope="module", params=["rectangle", "few walls", "many walls", "rooms", "map"])
def arena(request, tmp_path_factory):
    random = np.random.default_rng(1)
    starts = random.uniform(0.3, 2.7, (30, 2))
    sticks = np.hstack([starts, starts + random.uniform(-0.25, 0.25, starts.shape)]).tolist()
    return {
        "rectangle": {"cylinders": 3},
        "few walls": {"walls": [*SQUARE, [1.5, 0, 1.5, 2], [0, 1.2, 1.5, 1.2]], "cylinders": 2},
        "many walls": {"walls": [*SQUARE, *sticks]},
        "rooms": {"rooms": 2, "cylinders": 2},
        "map": {"map": write_map(tmp_path_factory.mktemp("map"), flat(), origin=[-3, 40, 0.4]), "cylinders": 2},
    }[request.param]


def episodes(task, count):
    with task.open_world() as world:
        for purpose in (Purpose.TRAINING, Purpose.TEST):
            for seed in episode_seeds(purpose, 0, count // 2)[0].tolist():
                yield world, world.reset(seed)


def asking(arena):
    return Asking(profile=load_profile("turtlebot3"), arena=task_of("goto", arena=arena, profile="turtlebot3").arena)


def test_distances_and_rays_agree_with_shapely(arena):
    hits = 0
    for world, _ in episodes(asking(arena), 150):
        world.step([0, 0])
        robot, lines = world.state.robot, obstacles(world)
        assert world.state.distance == pytest.approx(
            min(lines.distance(shapely.Point(robot.x, robot.y)), 0.6), abs=1e-4
        )
        (length,) = ray_lengths(lines, robot.x, robot.y, np.array([robot.heading]), RAY_LIMIT)
        assert world.state.ray == pytest.approx(min(length, RAY_LIMIT), abs=2e-3)
        hits += length < RAY_LIMIT
    assert hits > 100


@pytest.mark.parametrize("profile", ["turtlebot3", {"base": "thymio", "far": 0.5}], ids=["laser", "ranges"])
def test_a_sensor_gives_the_nearest_point_in_its_cone(arena, profile):
    task, seen = task_of("avoid", arena=arena, profile=profile, sensors__noise=0), 0
    profile, fan = task.profile, math.radians(task.profile.field_of_view_deg) * np.linspace(-0.5, 0.5, 9)
    for world, observation in episodes(task, 30):
        robot, lines = world.state.robot, obstacles(world)
        for (ahead, left, bearing), reading in zip(profile.seats(), observation, strict=True):
            seat = complex(robot.x, robot.y) + complex(ahead, left) * np.exp(1j * robot.heading)
            corners = [seat, *(seat + np.exp(1j * (robot.heading + bearing + fan)))]
            cone = shapely.Polygon([(corner.real, corner.imag) for corner in corners])
            distance = np.nan_to_num(lines.intersection(cone).distance(shapely.Point(seat.real, seat.imag)), nan=9)
            assert reading == pytest.approx(np.interp(distance, (profile.near, profile.far), (1, 0)), abs=2e-3)
            seen += reading > 0
    assert seen > 20


def test_starts_and_goals_are_free_and_connected(arena):
    task = task_of("goto", arena=arena, profile="turtlebot3")
    for world, observation in episodes(task, 40):
        state, lines = world.state, obstacles(world)
        start, goal = shapely.Point(state.robot.x, state.robot.y), shapely.Point(state.goal_x, state.goal_y)
        free = lines.envelope.difference(lines.buffer(task.profile.radius, 4))
        assert any(part.contains(start) and part.contains(goal) for part in shapely.get_parts(free))
        assert 2 * task.tolerance <= start.distance(goal) <= task.goal_range
        place = state.robot.x, state.robot.y, state.robot.heading
        assert observation[-2:] == pytest.approx(task.goal_inputs(place, state.goal_x, state.goal_y), abs=1e-4)


@given(
    width=st.floats(0.2, 3),
    height=st.sampled_from([0.2, 0.23, 0.35, 1.0]),
    cylinders=st.integers(1, 40),
    clearance=st.sampled_from([None, 0.0, 0.02, 0.1]),
    walls=st.sampled_from([[], [], [[0, -0.1, 0, 0.02]]]),
)
def test_every_accepted_arena_gives_valid_layouts(width, height, cylinders, clearance, walls):
    arena = {"width": width, "height": height, "cylinders": cylinders, "clearance": clearance, "walls": walls}
    try:
        task = task_of("khepera", arena=arena)
    except ModevoError as error:
        assert "has room for" in str(error)
        arena["cylinders"] = int(str(error).partition("room for ")[2].partition(".")[0])  # the hardest that it takes
        if not arena["cylinders"]:
            return
        task = task_of("khepera", arena=arena)
    assert_valid_layouts(task, 10)


@pytest.mark.parametrize("arena", [{"cylinders": 11}, {"width": 2, "height": 0.2, "cylinders": 20}], ids=str)
def test_crowded_arenas_are_valid_and_varied(arena):
    assert len(assert_valid_layouts(task_of("khepera", arena=arena), 200)) == 200


def assert_valid_layouts(task, count):
    plan, layouts = task.plan, set()
    walls = shapely.multilinestrings(plan.room.segments[0].reshape(-1, 2, 2))
    room, clearance = walls.envelope, 0.06 if task.arena.clearance is None else task.arena.clearance
    for world, _ in episodes(task, count):
        robot = shapely.Point(world.state.robot.x, world.state.robot.y)
        axes = shapely.points([(cylinder.x, cylinder.y) for cylinder in world.state.cylinders][:-1])
        assert room.contains(shapely.multipoints([robot, *axes]))
        assert walls.distance(robot) > 0.0275 < shapely.distance(robot, axes).min() - 0.0115
        assert shapely.distance(walls, axes).min() > clearance + 0.0115 - 1e-5
        assert (shapely.distance(axes[:, None], axes) + np.eye(len(axes))).min() > clearance + 0.023 - 1e-5
        layouts.add((robot.wkt, axes[0].wkt))
    return layouts


def test_tests_are_in_rooms_that_training_never_had():
    rooms = [int(world.state.room) for world, _ in episodes(task_of("goto", arena__rooms=3, profile="turtlebot3"), 60)]
    assert len(set(rooms[:30])) == len(set(rooms[30:])) == 3
    assert not set(rooms[:30]) & set(rooms[30:])


def test_walls_that_enclose_a_room_are_the_room_and_others_stand_in_the_rectangle():
    closed, partition = (task_of("avoid", arena__walls=walls).plan.room for walls in (SQUARE, [[0, 0, 0, 0.1]]))
    assert (closed.left, closed.bottom, closed.width, closed.height) == pytest.approx((0, 0, 3, 3), abs=0.01)
    assert (partition.left, partition.width, len(partition.segments[0])) == pytest.approx((-0.3, 0.6, 5), abs=0.01)


@pytest.mark.parametrize("pieces", [1, 8])
def test_infrared_sees_walls_and_corners_much_as_pybullets_rays_do(pieces):
    corners = shapely.box(-0.02, -0.03, 0.02, 0.03).segmentize(0.061 / pieces).exterior.coords
    walls = [[*first, *last] for first, last in itertools.pairwise(corners)]
    task = task_of("avoid", arena={"width": 0.25, "height": 0.25, "cylinders": 0, "walls": walls}, sensors__noise=0)
    with task.open_world("pybullet") as physical:
        native, rays = np.array([(seen, physical.reset(world.seed)) for world, seen in episodes(task, 80)]).swapaxes(
            0, 1
        )
    either = np.maximum(native, rays) > 0.05
    assert either.sum() > 40
    assert np.sqrt(np.mean((native - rays)[either] ** 2)) < 0.2, (
        "0.06 before straight walls; corners are the least alike"
    )


def test_a_stage_looks_values_up_in_an_image():
    world = asking({}).open_world()
    for x, y, expected in ((-0.9, 0.6, 0), (0.3, 1.2, 6), (0.99, 1.99, 11), (-50, 1.2, 4), (50, -50, 3)):
        world.reset(0)
        world.state.robot.x, world.state.robot.y = x, y
        world.step([0, 0])
        assert world.state.value == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"arena__walls": [[0, 0, 1]]}, r"arena.walls\[0\]"),
        ({"arena__walls": [[1, 1, 1, 1]]}, "wall 1, .* of no length"),
        ({"arena__walls": [[0, 0, 4000, 0]]}, "Give metres"),
        ({"arena__walls": [[0, 3, 4, 3]], "arena__width": 2, "arena__height": 2}, "both ends outside the rectangle"),
        ({"arena__width": 0.25}, "arena.width leaves no room for a robot 0.22 m wide"),
        ({"arena__map": "none.yaml"}, "arena.map cannot be used: .*none.yaml: cannot be read"),
        ({"arena__map": "none.yaml", "arena__width": 3}, "arena.width cannot be used with a map"),
        ({"arena__cylinder_radius": 0.1}, "has no effect without cylinders"),
        ({"arena__cylinders": 2, "arena__clearance": 0.1, "arena__rooms": 0}, "could wall a goal off"),
        ({"arena__rooms": 1, "period": 1}, "through a wall"),
        ({"arena__rooms": 0, "goal__tolerance": 2}, "would start at its goal"),
    ],
)
def test_a_bad_arena_is_refused_with_its_cause(settings, message):
    with pytest.raises(ModevoError, match=message):
        task_of("goto", profile="turtlebot3", **settings)


def test_there_is_a_limit_on_walls():
    with pytest.raises(ModevoError, match="the limit is 10,000"):
        Arena(walls=((0, 0, 1, 1),) * 10_001)
