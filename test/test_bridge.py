"""The bridge's deadlines and goals, on a clock that the test sets."""

import math
from dataclasses import replace

import numpy as np
import pytest
from test_readers import ROOM, lds_01, pillar, with_rays
from wheeled_support import task_of

from modevo_ros import ModevoError, load_controller
from modevo_ros.robots.bridge.hardware import Bridge
from modevo_ros.robots.bridge.inputs import Goal, Odometry
from modevo_ros.robots.driver import TICK, Driver, State
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.tasks.wheeled.profile import load_profile

BURGER, OPEN = load_profile("turtlebot3"), lds_01(ROOM)
HERE = Odometry("odom", (0.0, 0.0, 0.0))


def no_tf2(goal, frame):
    raise LookupError("tf2 is not installed.")


class Bench:
    """Both ends of a bridge: its link to a robot, and its driver's host with a controller that wants full speed ahead.

    `scan` and `odometry` are what the robot sends, unless None. `lateness` gives each scan's, or None for a lost one.
    """

    def __init__(self, name="avoid_turtlebot3", lateness=lambda number: 0.0, endless=True):
        self.episode, self.awaiting, self.now, self.lateness = "one", False, 0.0, lateness
        self.scan, self.odometry, self.action = OPEN, HERE, [0.2, 0.2]
        self.commands, self.statuses, self.observations, self.in_flight = [], [], [], []
        self.bridge, controller = Bridge(BURGER, self, lambda: self.now), load_controller(name)
        self.driver = Driver(self.bridge, self, armed=True, wall_clock=lambda: self.now)
        self.driver.configure(task_for_test(controller, {"arena.rooms": 0}, "robot"))
        self.driver.take_controller(controller)
        self.driver.begin_episode(endless=endless)

    def run(self, seconds):
        for tick in range(round(self.now / TICK), round((self.now + seconds) / TICK)):
            self.now = (tick + 1) * TICK
            if tick % 10 == 0 and self.scan and (late := self.lateness(tick // 10)) is not None:
                self.in_flight.append(self.now + late)
            while self.in_flight and self.in_flight[0] <= self.now and self.in_flight.pop(0) and self.scan:
                self.bridge.take("scan", self.scan)
            if tick % 2 and self.odometry and "odom" in self.streams:
                self.bridge.take("odom", self.odometry)
            if tick % 5 == 3:
                self.driver.cycle()
            if self.awaiting:
                self.awaiting = False
                self.driver.act(self.action)
            self.driver.tick()
        return self

    def aim(self, x, y, frame="odom", transform=no_tf2):
        self.bridge.inputs["goal"].aim(Goal(frame, (x, y)), transform)
        return self.run(0.3)

    @property
    def speed(self):
        return self.commands[-1][1]

    def join(self, profile, streams):
        self.streams = streams

    def send(self, speed, turn_rate):
        self.commands.append((self.now, speed, turn_rate))

    def why_silent(self, topics):
        return ", ".join(topics), ""

    def send_reading(self, values, *, preview):
        self.awaiting = True
        self.observations.append((values, preview))

    def show_status(self, status, warn=False):
        self.statuses.append(status)

    show_pause = show_status
    problems = rival_controllers = unheard_controller = after_reading = staticmethod(list)

    def set_busy(self, busy):
        pass


def test_a_lost_scan_and_late_ones_are_ridden_out():
    random = np.random.default_rng(0)
    bench = Bench(lateness=lambda number: None if number % 50 == 49 else random.choice([0, 0.12])).run(60)
    assert len(bench.commands) > 590
    assert all(speed == 0.2 for _, speed, _ in bench.commands)


def test_a_dead_laser_stops_the_robot_within_its_timeout_and_then_disarms():
    bench = Bench().run(2.02)
    bench.scan = None
    stop = next(time for time, speed, _ in bench.run(3).commands if not speed)
    assert stop - 2.02 <= BURGER.timeout + TICK
    assert not bench.driver.guard.armed
    assert "No reading came on scan within 0.55 s" in bench.statuses[-1]


def test_a_lost_sector_pauses_the_robot_at_once():
    bench = Bench().run(2)
    bench.scan = with_rays(OPEN, range(-110, 110), math.nan)
    assert bench.run(0.04).speed == 0
    assert "has NaN in most of the sector" in bench.statuses[-1]
    bench.scan = OPEN
    assert bench.run(0.4).speed == 0.2


@pytest.mark.parametrize("radius", [0.02, 0.15])
def test_whatever_the_controller_says_it_does_not_drive_into_what_it_has_never_seen(radius):
    bench = Bench()
    bench.scan = lds_01(ROOM, pillar(0.09, radius))
    assert not any(speed for _, speed, _ in bench.run(10).commands)
    assert bench.statuses[-1].startswith("Armed, and held back. Something may be hidden in the laser's blind zone")
    bench.action = [-0.1, -0.05]
    assert bench.run(0.2).speed == pytest.approx(-0.075)
    assert bench.statuses[-1].startswith("Armed: the robot moves")


def test_with_no_goal_or_at_its_goal_it_stands_armed_and_each_goal_starts_afresh():
    bench = Bench("goto_turtlebot3").run(5)
    assert not any(speed or turn for _, speed, turn in bench.commands)
    assert (bench.driver.diagnose()[0], "no goal yet" in bench.statuses[-1]) == (State.STANDING, True)
    assert all(preview for _, preview in bench.observations), "so the controller's memory is cleared at the goal"
    assert bench.aim(0, 0.5).speed == 0.2
    assert bench.observations[-1] == (pytest.approx([0] * 7 + [0.5, math.pi / 2]), False)
    bench.odometry = Odometry("odom", (0.0, 0.45, 1.0))
    assert (bench.run(0.2).speed, bench.statuses[-1]) == (0, "Armed, and standing still. At the goal (0.00, 0.50).")
    bench.odometry = HERE  # pushed away
    assert bench.run(5).speed == 0
    assert bench.aim(1, 0).speed == 0.2


@pytest.mark.parametrize("odometry", [None, Odometry("odom", (math.nan, 0, 0))])
def test_stale_or_broken_odometry_stops_it(odometry):
    bench = Bench("goto_turtlebot3").run(1).aim(1, 0)
    bench.odometry = odometry
    assert bench.run(BURGER.timeout + 2 * TICK).speed == 0
    assert "odom" in bench.statuses[-1]


def test_a_goal_in_another_frame_is_transformed_or_refused_by_name():
    bench = Bench("goto_turtlebot3").run(1).aim(1, 0)
    assert bench.aim(1, 0, "map").speed == 0, "the goal before it is given up too"
    assert "The goal in the frame 'map' is refused: tf2 is not installed." in bench.statuses[-1]
    drift = [0.5]
    bench.aim(1, 0, "map", lambda goal, frame: (goal.point[0] - drift[0], goal.point[1]))
    assert bench.observations[-1][0][-2] == 0.5
    drift[0] = 0.25
    assert bench.run(0.2).observations[-1][0][-2] == 0.75
    assert bench.aim(math.nan, 0).speed == 0


def test_a_trial_of_goto_ends_at_the_goal_and_asks_only_about_contacts():
    bench = Bench("goto_turtlebot3", endless=False).run(1).aim(1, 0)
    bench.odometry = Odometry("odom", (0.95, 0.0, 0.0))
    trial = bench.run(0.4).driver.trial
    assert (trial.over, bench.speed, bench.driver.guard.armed) == (True, 0, False)
    assert (trial.tally()["arrived"], trial.tally()["remaining"]) == pytest.approx((1, 0.05))


def test_a_laser_is_cut_as_the_controller_knows_it_but_another_robot_is_refused():
    bridge = Bridge(replace(BURGER, max_speed=0.1), Bench(), lambda: 0.0)
    other_sectors = {
        "base": "turtlebot3",
        "far": 2,
        "sensors": [{"name": "a", "x": -0.032, "y": 0, "bearing_deg": 180}],
    }
    bridge.configure(task_of("avoid", profile=other_sectors))
    bridge.take("scan", OPEN)
    assert (bridge.read(), bridge.profile.max_speed) == (pytest.approx([0.5 / 1.84]), 0.1)
    for task, message in (
        (task_of("avoid", profile="thymio"), "evolved for thymio, which differs from turtlebot3 in sensing, radius"),
        (task_of("avoid", profile=other_sectors | {"sensors": [{"name": "a"}]}), "the laser's place"),
        (task_of("cartpole"), "this controller is for cartpole"),
    ):
        with pytest.raises(ModevoError, match=message):
            bridge.configure(task)
