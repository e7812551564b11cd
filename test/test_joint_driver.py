"""The rules of `robot:=joints`, on a clock that the test sets."""

import math
from dataclasses import replace

import numpy as np
import pytest
from jointed_support import CRANE, task_of

from modevo_ros import Controller, ModevoError, load_controller
from modevo_ros.networks.layered import Feedforward
from modevo_ros.robots.driver import Driver, State
from modevo_ros.robots.joints.hardware import Joints
from modevo_ros.robots.joints.layout import Connection, Layout
from modevo_ros.runs.protocol import task_for_test

ORDER = ["elbow", "waist", "shoulder"]  # not the task's
START = {"waist": 1.0, "shoulder": -0.5, "elbow": 0.7}
STEP = 0.01


class Bench:
    """A driver's host and its link, with a robot whose joints follow a forward controller's last command.

    `answer` gives the action for an observation, or None. While `silent`, the robot moves on but sends no states.
    """

    def __init__(self, mode, task=None, *, layout=None, pose=START, endless=True, armed=True, **told):
        self.task = task = replace(task or task_of("hold", settings={"urdf": "arm", "mode": mode}), urdf=None)
        self.episode, self.awaiting, self.now, self.silent, self.sag = "one", False, 0.0, False, 0.0
        self.parameters, self.pose, self.gives_velocity = layout or Layout(ORDER, mode), dict(pose), True
        self.answer = lambda observation: [0.5 * port.high for port in task.outputs]
        self.commands, self.statuses, self.observations, self.tallies = [], [], [], []
        self.hardware = Joints(Connection(**told), self, lambda: self.now)
        self.driver = Driver(self.hardware, self, armed=armed, wall_clock=lambda: self.now)
        self.driver.configure(task)
        network = Feedforward().build(task.inputs, task.outputs)
        self.driver.take_controller(Controller(network, np.zeros(network.genes), period=task.period, task={}))
        self.driver.begin_episode(endless=endless)

    def run(self, seconds):
        for tick in range(round(self.now / STEP), round((self.now + seconds) / STEP)):
            self.now = (tick + 1) * STEP
            self.move()
            if tick % round(self.task.period / STEP) == 0:
                self.driver.cycle()
            if self.awaiting and (action := self.answer(self.observations[-1])) is not None:
                self.awaiting = False
                self.driver.act(action)
            if tick % 2:
                self.driver.tick()
        return self

    def move(self):
        speeds = dict.fromkeys(self.pose, 0.0)
        for name, value in (self.commands[-1] if self.commands else {}).items():
            speeds[name] = (value - self.sag - self.pose[name]) / 0.05 if self.task.mode == "position" else value
        for name in reversed(self.pose):  # each in a message of its own, beside a joint of another robot
            self.pose[name] += STEP * speeds[name]
            velocities = [0.0, speeds[name] if self.gives_velocity else math.nan]
            if not self.silent:
                self.hardware.states.take(["wheel", name], [9.0, self.pose[name]], velocities, 1000 + self.now)

    def problem(self):
        return " ".join(self.driver.diagnose()[1])

    def largest_leap(self, start):
        poses = np.array([[start[name] for name in self.commands[0]], *(list(c.values()) for c in self.commands)])
        return np.abs(np.diff(poses, axis=0)).max()

    # The link

    def join(self, name):
        self.name = name

    def layout(self):
        return self.parameters

    def send(self, values):
        self.commands.append(dict(zip(self.parameters.joints or ORDER, values, strict=True)))

    def problems(self):
        return []

    def why_silent(self):
        return ""

    def flush(self):
        pass

    # The host

    def send_reading(self, values, *, preview):
        self.awaiting = True
        self.observations.append(values)

    def finish(self, tally):
        self.episode = ""
        self.tallies.append(tally)

    def show_status(self, status, *, warn):
        self.statuses.append(status)

    after_reading = set_busy = show_pause = lambda *_: None
    rival_controllers = unheard_controller = lambda _: []


STOPS = {
    "the stop service": (lambda bench: bench.driver.stop("asked"), 0.0),
    "no action": (lambda bench: setattr(bench, "answer", lambda observation: None), 0.16),
    "an action that is NaN": (lambda bench: setattr(bench, "answer", lambda observation: [math.nan] * 3), 0.05),
    "no states": (lambda bench: setattr(bench, "silent", True), 0.28),
    "the node's end": (lambda bench: (bench.hardware.close(), setattr(bench, "run", lambda seconds: None)), 0.0),
}


def test_states_are_read_by_name_and_commands_have_the_forward_controllers_order():
    bench = Bench("velocity")
    bench.answer = lambda observation: [0.1, 0.2, 0.3]
    bench.run(0.5)
    assert bench.name == "forward_velocity_controller"
    assert bench.observations[0] == [1.0, 0, -0.5, 0, 0.7, 0]
    assert bench.commands[-1] == {"waist": 0.1, "shoulder": 0.2, "elbow": 0.3}


def test_a_velocity_that_the_robot_does_not_give_is_worked_out():
    bench = Bench("velocity")
    bench.gives_velocity = False
    assert bench.run(0.6).observations[-1][1::2] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("cause", STOPS)
@pytest.mark.parametrize("mode", ["velocity", "effort"])
def test_a_stop_is_zero_for_velocity_and_effort(mode, cause):
    bench, (stop, deadline) = Bench(mode), STOPS[cause]
    bench.answer = lambda observation: [0.3] * 3
    assert all(bench.run(0.5).commands[-1].values())
    stop(bench)
    bench.run(deadline)
    assert not any(bench.commands[-1].values())


@pytest.mark.parametrize("cause", STOPS)
def test_a_stop_for_position_holds_the_pose_and_never_goes_back(cause):
    bench, (stop, deadline) = Bench("position"), STOPS[cause]
    bench.run(0.7)
    stop(bench)
    reached, count = dict(bench.pose), len(bench.commands)
    bench.run(deadline)
    held = bench.commands[-1]
    bench.run(3)
    assert bench.commands[-1] == held
    assert all(command[name] >= reached[name] - 1e-9 for command in bench.commands[count - 1 :] for name in START)
    assert held == pytest.approx(reached, abs=1e-9 if not deadline else 0.3)
    assert bench.largest_leap(START) <= 2 * 0.05


def test_a_held_arm_does_not_sink_by_its_sag_nor_return_after_something_else_has_moved_it():
    bench = Bench("position").run(0.7)
    bench.sag, count = 0.01, len(bench.commands)
    bench.driver.stop("asked")
    assert len({tuple(command.values()) for command in bench.run(1).commands[count:]}) == 1
    bench.commands, bench.pose = [], dict(START)
    bench.run(1).driver.stop("asked again")
    bench.hardware.close()
    assert not bench.commands
    bench.driver.clear()
    bench.driver.arm()
    assert bench.run(0.3).largest_leap(START) <= 0.05 + 1e-9


def test_rest_is_no_jump_for_a_position_robot_and_an_unarmed_one_gets_nothing():
    bench = Bench("position")
    bench.answer = lambda observation: [port.rest for port in bench.task.outputs]
    assert all(command == START for command in bench.run(1).commands)
    assert bench.commands
    bench = Bench("position", armed=False).run(1)
    bench.driver.stop("asked")
    assert not bench.run(1).commands


def test_a_set_point_does_not_run_away_from_a_blocked_joint():
    bench = Bench("position")
    bench.move = lambda: bench.hardware.states.take(list(START), list(START.values()), [0.0] * 3, 0)
    assert bench.run(3).commands[-1]["waist"] == pytest.approx(1.0 + 2 * 0.15)


@pytest.mark.parametrize("mode", ["position", "velocity"])
@pytest.mark.parametrize("side", [-1, 1])
def test_commands_keep_within_the_limits(mode, side):
    bench = Bench(mode)
    bench.answer = lambda observation: [side * 100.0] * 3
    ends = {"waist": 2.8, "shoulder": 1.6, "elbow": 2.2}
    assert bench.run(4).pose == pytest.approx({name: side * end for name, end in ends.items()}, abs=1e-3)
    assert all(abs(bench.pose[name]) <= end for name, end in ends.items())
    most = ends if mode == "position" else dict.fromkeys(ends, 2)
    assert all(abs(value) <= most[name] for command in bench.commands for name, value in command.items())


@pytest.mark.parametrize(("mode", "most"), [("velocity", 2), ("effort", 3)])
def test_a_joint_past_its_limit_is_driven_only_back(mode, most):
    for wish, expected in ((100.0, 0), (-100.0, -most)):
        bench = Bench(
            mode,
            task_of("hold", settings={"urdf": "arm", "mode": mode, "limits.elbow.effort": 3}),
            pose=START | {"elbow": 2.3},
        )
        bench.answer = lambda observation, wish=wish: [0, 0, wish]
        assert bench.run(0.5).commands[0]["elbow"] == expected


def test_effort_does_not_speed_a_joint_past_its_velocity_limit():
    bench = Bench("effort")
    bench.move = lambda: bench.hardware.states.take(list(START), list(START.values()), [2.1, -2.1, 0.0], 0)
    assert [value > 0 for value in map(bench.run(0.5).commands[-1].get, START)] == [False, True, True]


@pytest.mark.parametrize(
    ("mode", "options", "message"),
    [
        ("velocity", {"layout": Layout(ORDER, "position")}, "commands position, and the task's mode is velocity"),
        ("velocity", {"layout": Layout([], "")}, "does not give its parameter `joints`"),
        ("velocity", {"layout": Layout(ORDER, "")}, "does not give its parameter `interface_name`"),
        ("velocity", {"joints": sorted(ORDER)}, "but the driver was told"),
        ("velocity", {"layout": Layout(ORDER[:2], "velocity")}, "does not command shoulder"),
        ("velocity", {"layout": Layout([*ORDER, "jaw"], "velocity")}, "also commands jaw"),
        ("position", {"pose": START | {"elbow": 2.5}}, "elbow is outside its limits"),
        ("position", {"pose": START | {"elbow": math.nan}}, "gives elbow the position nan"),
        ("position", {"pose": {"waist": 0, "shoulder": 0}}, "had nothing of elbow"),
    ],
)
def test_a_robot_that_does_not_fit_gets_no_command_not_even_a_stop(mode, options, message):
    bench = Bench(mode, **options).run(1)
    assert message in bench.problem()
    bench.driver.stop("asked")
    assert not bench.run(1).commands


def test_a_forward_controller_that_cannot_be_asked_can_be_described():
    bench = Bench("velocity", layout=Layout([], ""), name="arm", joints=ORDER, interface_name="velocity").run(0.5)
    assert (bench.name, bench.driver.diagnose()[0]) == ("arm", State.MOVING)


def test_a_second_publisher_of_the_same_joints_is_noticed():
    bench = Bench("position")
    honest = bench.move
    bench.move = lambda: (honest(), bench.hardware.states.take(ORDER, [0.0] * 3, [], 0))
    assert "leaps" in bench.run(1).problem()
    assert not bench.commands


def test_a_locked_joint_in_the_same_forward_controller_is_kept_still(tmp_path):
    pose = {"rail": 1.5, "swing": 0.0, "lift": 0.0, "twist": 1.2}
    task = task_of("reach", tmp_path, CRANE, {"mode": "position"})
    bench = Bench("position", task, layout=Layout(sorted(pose), "position"), pose=pose)
    bench.hardware.aim("world", tuple(task.tip_at([1.2, 1, 1])))
    assert bench.run(0.5).pose["lift"] > 0.1
    assert bench.pose["twist"] == 1.2
    bench.hardware.aim("base_link", (1.5, 0.0, 1.0))
    np.testing.assert_allclose(bench.hardware.target, (1, 1.5, 1.5))


def reaching(mode, **options):
    champion = load_controller("reach")
    bench = Bench(mode, task_for_test(champion, {"mode": mode}, "robot"), **options)
    bench.answer = champion.step
    return bench


@pytest.mark.parametrize("mode", ["position", "velocity"])
def test_the_champion_stands_still_until_a_target_comes_and_again_when_it_is_there(mode):
    bench = reaching(mode).run(1)
    for frame, point, reason in (
        ("map", (0.3, 0.2, 0.6), "Send it in a frame of the robot's base: base_link"),
        ("base_link", (0.7, 0.0, 1.0), "out of reach"),
        ("base_link", (math.nan, 0.0, 1.0), "not finite"),
    ):
        with pytest.raises(ModevoError, match=reason):
            bench.hardware.aim(frame, point)
        assert reason in bench.run(0.1).statuses[-1]
    assert (bench.pose, bench.driver.diagnose()[0]) == (START, State.STANDING)
    bench.hardware.aim("base_link", (0.3, 0.2, 0.6))
    assert "At the target (0.30, 0.20, 0.60)" in bench.run(5).statuses[-1]
    waist, shoulder, elbow = bench.pose.values()
    out = 0.35 * math.sin(shoulder) + 0.3 * math.sin(shoulder + elbow)
    tip = (
        out * math.cos(waist),
        out * math.sin(waist),
        0.45 + 0.35 * math.cos(shoulder) + 0.3 * math.cos(shoulder + elbow),
    )
    assert math.dist(tip, (0.3, 0.2, 0.6)) < 0.0325


def test_an_arm_under_effort_is_not_dropped_at_its_target():
    bench = Bench("effort", task_of("reach", settings={"mode": "effort"}))
    bench.answer = lambda observation: [1e-6] * 3
    bench.hardware.aim("base_link", tuple(bench.task.tip_at(list(START.values()))))
    assert all(bench.run(2).commands[-1].values())


def test_a_trial_is_scored_with_no_operator():
    bench = reaching("velocity", endless=False)
    bench.hardware.aim("base_link", (0.3, 0.2, 0.6))
    (tally,) = bench.run(7).tallies
    assert (tally.steps, bench.task.success(tally), bench.hardware.target) == (bench.task.steps, True, None)
