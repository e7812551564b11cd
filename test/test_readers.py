"""An unseen direction is never free space. The laser here is Shapely's, with the faults of real ones."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from wheeled_support import ray_lengths

from modevo_ros.tasks.wheeled.profile import load_profile
from modevo_ros.tasks.wheeled.readers import BadReading, RangeReader, Scan, ScanReader

BURGER = load_profile("turtlebot3")
AHEAD = 3  # the sector
ANGLES = np.radians(np.arange(360))
ROOM, HALL = shapely.box(-1.5, -1.5, 2, 1.5).exterior, shapely.box(-1, -1.5, 30, 1.5).exterior


def pillar(gap, radius, x=0.0):
    return shapely.Point(x + gap + radius, 0).buffer(radius).exterior


def lds_01(*things, x=0.0, heading=0.0):
    """It gives 0 for too near and for too far."""
    ranges = ray_lengths(shapely.union_all(things), x, 0, ANGLES + heading, 3.5)
    return Scan(np.where((ranges < 0.12) | (ranges > 3.5), 0.0, ranges), 0.0, ANGLES[1], 0.12, 3.5)


def lds_02(*things, x=0.0, heading=0.0):
    """It claims 0 to 100 m, has 230 rays, and trims those without a return from both ends."""
    step = math.tau / 230
    ranges = ray_lengths(shapely.union_all(things), x, 0, step * np.arange(230) + heading, 8)
    ranges[(ranges < 0.16) | (ranges > 8)] = 0.0
    return Scan(np.trim_zeros(ranges), step * np.flatnonzero(ranges)[0], step, 0.0, 100.0)


def with_rays(scan, degrees, value):
    ranges = np.array(scan.ranges)
    ranges[np.array(degrees)] = value
    return scan._replace(ranges=ranges)


LASERS = pytest.mark.parametrize("laser", [lds_01, lds_02])


@LASERS
def test_a_sector_reads_its_nearest_ray(laser):
    expected = np.zeros(7)
    expected[AHEAD] = (BURGER.far - 0.4) / (BURGER.far - BURGER.near)
    assert ScanReader(BURGER).read(laser(ROOM, pillar(0.4, 0.05))) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("scan", "message"),
    [
        (with_rays(lds_01(ROOM), range(-110, 110), math.nan), "has NaN in most of the sector 'left'"),
        (with_rays(lds_01(ROOM), range(360), 0.0), "no valid ray"),
        (lds_01(ROOM)._replace(ranges=[]), "no valid ray"),
        (lds_01(ROOM)._replace(angle_increment=0.0), "angle_increment 0"),
    ],
)
def test_a_broken_scan_is_a_fault(scan, message):
    with pytest.raises(BadReading, match=message):
        ScanReader(BURGER).read(scan)


def test_a_sector_outside_the_lasers_view_is_a_fault_unless_scans_are_trimmed():
    with pytest.raises(BadReading, match="no ray in most of the sector 'right_30'"):
        ScanReader(replace(BURGER, scan_trimmed=False)).read(Scan(np.ones(180), 0.0, ANGLES[1], 0.1, 3.5))


@pytest.mark.parametrize("value", [0.10, -math.inf])
def test_a_ray_under_the_minimum_is_touching(value):
    assert ScanReader(BURGER).read(with_rays(lds_01(ROOM), [0], value))[AHEAD] == 1


def test_scattered_rays_with_no_return_are_passed_over():
    reader, random = ScanReader(BURGER), np.random.default_rng(0)
    for _ in range(30):
        scan = with_rays(with_rays(lds_01(ROOM), random.choice(360, 20), 0.0), random.choice(360, 20), math.nan)
        assert not reader.read(scan).any()
        assert not reader.is_blocked(1)


def test_lost_rays_on_and_beside_something_near_raise_no_doubt():
    reader, lost = ScanReader(BURGER), [degree for degree in range(360) if degree % 12 < 3]
    scan = with_rays(with_rays(lds_01(ROOM), range(20, 41), 0.22), lost, 0.0)
    for _ in range(20):
        reader.moved(0.04, 0.2)
        assert np.flatnonzero(reader.read(scan)).tolist() == [2]


@LASERS
@pytest.mark.parametrize("room", [ROOM, HALL], ids=["room", "hall"])
@pytest.mark.parametrize("radius", [0.005, 0.02, 0.15])
@pytest.mark.parametrize("robot_moves", [True, False])
def test_what_comes_into_the_blind_zone_stays_touching(laser, room, radius, robot_moves):
    reader = ScanReader(BURGER)
    for gap in [*np.arange(0.28, 0.07, -0.04), *[0.08] * 20]:
        reader.moved(0.04 * (robot_moves and gap > 0.081), 0)
        reading = reader.read(laser(room, pillar(gap, radius)))[AHEAD]
        assert reading == 1 or gap > 0.16
    assert reader.is_blocked(0.1)
    assert not reader.is_blocked(-0.1)


@LASERS
@pytest.mark.parametrize("radius", [0.02, 0.15])
def test_what_was_never_seen_is_not_driven_into(laser, radius):
    reader, things = ScanReader(BURGER), (ROOM, pillar(0.09, radius))
    for _ in range(20):
        assert reader.read(laser(*things))[AHEAD] == 1
        assert reader.is_blocked(0.1)
    for turn in np.arange(0.3, 1.6, 0.3):  # it stays in doubt as the robot turns left, now on its right
        reader.moved(0, 0.3)
        readings = reader.read(laser(*things, heading=turn))
    assert readings[-1] == 1
    assert readings[AHEAD] < 1


@LASERS
def test_a_hall_whose_far_wall_is_out_of_range_is_open(laser):
    reader = ScanReader(BURGER)
    for x in np.arange(0, 3, 0.04):
        assert not reader.read(laser(HALL, x=x)).any()
        assert not reader.is_blocked(0.2)
        reader.moved(0.04, 0)


def test_a_doorway_into_the_unknown_is_in_doubt_only_until_the_robot_has_moved():
    reader, walls = (
        ScanReader(BURGER),
        shapely.LineString([(1, 0.4), (1, 1.5), (-1.5, 1.5), (-1.5, -1.5), (1, -1.5), (1, -0.4)]),
    )
    assert reader.read(lds_01(walls))[AHEAD] == 1
    for x in np.arange(-0.04, -0.4, -0.04):
        reader.moved(-0.04, 0)
        readings = reader.read(lds_01(walls, x=x))
    assert not readings.any()


def test_a_hand_put_straight_into_the_blind_zone_is_touching():
    reader = ScanReader(BURGER)
    assert not reader.read(lds_01(ROOM)).any()
    assert reader.read(with_rays(lds_01(ROOM), range(-20, 20), 0.0))[AHEAD] == 1


def test_the_robots_own_posts_can_be_hidden():
    scan = with_rays(lds_01(ROOM), [*range(43, 48), *range(-3, 3)], 0.13)
    assert ScanReader(BURGER).read(scan).any()
    assert not ScanReader(replace(BURGER, scan_hidden_deg=((41, 49), (-5, 5)))).read(scan).any()


def test_a_laser_that_is_turned_or_upside_down():
    scan = with_rays(lds_01(ROOM), [60], 0.2)
    assert ScanReader(BURGER).read(scan).argmax() == 1
    assert ScanReader(replace(BURGER, scan_upside_down=True)).read(scan).argmax() == 5
    assert ScanReader(replace(BURGER, scan_upside_down=True, scan_turn_deg=90)).read(scan).argmax() == 2


def test_a_range_sensor_follows_rep_117_and_its_profile():
    thymio = load_profile("thymio")
    for distance, expected in ((math.inf, 0), (-math.inf, 1), (-1, 0), (0.14, 0), (0.0, 1), (0.07075, 0.5)):
        assert RangeReader(thymio).read(distance, 0.02, 0.14) == pytest.approx(expected)
    with pytest.raises(BadReading, match="NaN"):
        RangeReader(thymio).read(math.nan, 0.02, 0.14)


def test_a_sonar_that_gives_0_for_too_near_and_too_far_remembers_which():
    reader = RangeReader(replace(load_profile("thymio"), far=1, blind_zone=0.03, nothing_seen=(0.0,)))
    readings = [reader.read(distance, 0.03, 4) for distance in (0, 0.9, 0, 0, 0.05, 0, 0)]
    assert [reading == 1 for reading in readings] == [True, False, False, False, False, True, True]
