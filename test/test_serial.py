"""The Khepera's reply parser, link and client, against the emulator."""

import contextlib
import math
import re
import time

import numpy as np
import pytest
from emulation import Served, direct
from hypothesis import assume, given
from hypothesis import strategies as st

from modevo_ros import ModevoError, load_controller
from modevo_ros.robots.emulator.rehearsal import rehearse
from modevo_ros.robots.emulator.settings import Emulation
from modevo_ros.robots.khepera import protocol
from modevo_ros.robots.khepera.calibration import CalibrationSettings, measure
from modevo_ros.robots.khepera.hardware import KheperaHardware
from modevo_ros.robots.khepera.protocol import COUNTERS, PROXIMITY, ReplyError, parse_reply
from modevo_ros.robots.khepera.robot import Connection, KheperaRobot
from modevo_ros.robots.trial import Trial
from modevo_ros.runs.protocol import task_for_test
from modevo_ros.tasks.khepera.task import Khepera
from modevo_ros.tasks.wheeled.arena import Arena
from modevo_ros.tasks.wheeled.samples import read_samples

readings = st.lists(st.integers(0, 1023), min_size=8, max_size=8)
counters = st.integers(-(2**31), 2**31 - 1)


def reply(letter, values):
    return (",".join([letter, *map(str, values)]) + "\r\n").encode()


@given(readings, counters, counters)
def test_a_good_reply_gives_its_values(values, left, right):
    assert parse_reply(PROXIMITY, reply("n", values)) == tuple(values)
    assert parse_reply(COUNTERS, reply("h", [left, right])) == (left, right)


@given(readings)
def test_no_part_of_a_reply_is_taken_for_a_reading(values):
    line = reply("n", values)
    for cut in range(1, len(line)):
        for broken in (line[:cut], line[cut:], line[:cut] + line, line[:cut] + b"d\r\n"):
            with pytest.raises(ReplyError):
                parse_reply(PROXIMITY, broken)


@given(readings, st.binary(min_size=1, max_size=6), st.integers(0, 60), st.integers(0, 3))
def test_noise_never_changes_a_reading(values, noise, at, lost):
    assume(not set(noise) <= set(b"0123456789, -"))  # with no checksum, nothing can tell those from data
    line = reply("n", values)
    at %= len(line)
    with contextlib.suppress(ReplyError):
        assert parse_reply(PROXIMITY, line[:at] + noise + line[at + lost :]) == tuple(values)


@given(st.binary(max_size=60) | st.text("nh,-0123456789 _+.\r\n", max_size=60).map(str.encode))
def test_any_bytes_give_values_in_range_or_a_printable_error(line):
    try:
        values = parse_reply(PROXIMITY, b"n," + line + b"\r\n")
    except ReplyError as error:
        assert str(error).isprintable()
    else:
        assert len(values) == 8
        assert all(0 <= value <= 1023 for value in values)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"", "no reply to N"),
        (b"z,Protocol error\r\n", "an error reply to N: 'z,Protocol error"),
        (b"n,1,2", "an incomplete reply"),
        (b"n,1,\xff\r\n", "a garbled reply"),
        (reply("n", [1] * 7), "7 values"),
        (reply("n", [1024] * 8), "outside 0 to 1023"),
    ],
)
def test_an_error_names_its_kind(line, message):
    with pytest.raises(ReplyError, match=message):
        parse_reply(PROXIMITY, line)


@pytest.mark.parametrize("faults", [["garbage"], ["partial"], ["error"], ["silent"], ["late"], ["late", "partial"]])
def test_a_faulty_line_never_gives_an_old_or_wrong_reading_and_recovers(faults):
    robot, firmware = direct("arena.cylinders=0")
    firmware.change([f"faults.{fault}=0.25" for fault in faults])
    failures = 0
    for number in range(120):
        firmware.answer(b"G,%d,%d" % (1000 * number, 1000 * number))
        truth = firmware._counters()
        try:
            assert robot.counters() == pytest.approx(truth, abs=1)
        except ReplyError:
            failures += 1
    assert 10 < failures < 110
    firmware.change([f"faults.{fault}=0" for fault in faults])
    assert len(robot.proximity(tries=3)) == 8


def test_a_khepera_iii_is_refused_before_anything_moves():
    with Served("model=III") as served, pytest.raises(ModevoError, match="Khepera III or IV"):
        KheperaRobot.connect(Connection(served.port))
    assert {request for _, request in served.requests} == {b"B", b"N"}


def test_the_garbage_task_needs_a_gripper():
    with pytest.raises(ModevoError, match="needs a gripper"):
        KheperaHardware(direct("gripper=false")[0]).configure(Khepera())


def test_ports_that_cannot_be_used_say_why(tmp_path):
    (tmp_path / "file").touch()
    for name, message in (("absent", "No such file"), ("file", "Check that it is a serial port")):
        with pytest.raises(ModevoError, match=message):
            KheperaRobot.connect(Connection(str(tmp_path / name)))
    with Served() as served:
        with pytest.raises(ModevoError, match="no Khepera answers at 9600 baud"):
            KheperaRobot.connect(Connection(served.port, baud=9600))
        robot = KheperaRobot.connect(Connection(served.port))
        with pytest.raises(ModevoError, match="Another program has it"):
            KheperaRobot.connect(Connection(served.port))
    for use in (robot.proximity, robot.close):
        with pytest.raises(ModevoError, match=r"unplugged.*keeps its last speed"):
            use()


def test_a_reply_takes_its_wire_time():
    with (
        Served("baud=9600") as served,
        contextlib.closing(KheperaRobot.connect(Connection(served.port, 9600))) as robot,
    ):
        started = time.monotonic()
        robot.proximity(tries=5)
        assert time.monotonic() - started > len(b"N\nn,0,0,0,0,0,0,0,0\r\n") * 11 / 9600


def test_odometry_follows_the_body_across_the_counters_wrap():
    robot, firmware = direct("scene=wall")
    robot.link.ask(protocol.Request("G", (-(2**31) + 500, -(2**31) + 100)))
    hardware, (start, _, _) = KheperaHardware(robot), firmware.machine.collector.robot.place()
    hardware.configure(Khepera())
    for speeds in [(-0.016, -0.016)] * 2 + [(-0.048, -0.032)] * 30 + [(0, 0)] * 2:
        hardware.read()
        hardware.drive(*speeds)
        robot.link.clock.sleep(0.08)
    x, y, heading = firmware.machine.collector.robot.place()
    assert math.hypot(x - start, y) > 0.1
    assert hardware.odometry.place[:2] == pytest.approx((x - start, y), abs=0.005)
    assert hardware.odometry.place[2] == pytest.approx(heading, abs=0.05)


def test_speeds_are_clamped_and_a_raised_floor_is_removed():
    robot, firmware = direct("scene=wall", "sensors.floor=80", "sensors.noise=0", ir_floor=80)
    assert robot.proximity()[2::5] == [1, 0]
    KheperaHardware(robot).drive(-4.0, -2.0)
    assert firmware.machine.speeds == pytest.approx((-0.08, -0.04))


def test_the_shipped_champion_clears_arenas_over_the_protocol():
    champion = load_controller("khepera")
    task = task_for_test(champion)
    tallies = [rehearse(champion, task, Emulation(seed=seed), Connection()) for seed in range(3)]
    assert sum(task.success(tally) and tally["picked"] == 5 for tally in tallies) >= 2


@pytest.mark.parametrize("scene", ["wall", "cylinder"])
def test_calibration_agrees_with_a_robot_set_down_at_each_place(scene):
    robot, firmware = direct(f"scene={scene}", "sensors.noise=0", "sensors.turn=0.3", "sensors.reach=-0.005")
    machine = firmware.machine
    body, client = machine.collector.robot, machine.collector.client
    (x, y, z), _ = client.pose(body.id)
    samples = measure(robot, CalibrationSettings(angles=72, distances=4, first_gap=0.008, gap_step=0.004))
    assert machine.target is not None  # the firmware holds the last place
    truth = np.empty_like(samples.readings)
    for distance, angle in np.ndindex(4, 72):
        place, turn = client.scaled((x - 0.008 - 0.004 * distance, y, z)), math.radians(5 * angle) / 2
        client.resetBasePositionAndOrientation(body.id, place, (0, 0, math.sin(turn), math.cos(turn)))
        truth[distance, angle] = machine.proximity()
    seen = np.maximum(truth, samples.readings) > 0.05
    assert np.abs(samples.readings - truth)[seen].mean() < 0.1


def test_calibration_refuses_a_robot_that_faces_nothing():
    robot, firmware = direct("arena.cylinders=0", "arena.width=3", "arena.height=3")
    with pytest.raises(ModevoError, match="not touching an object"):
        measure(robot, CalibrationSettings())
    assert firmware.machine.travel() == pytest.approx((0, 0), abs=1e-4)


def test_emulate_and_calibrate_work_together_as_commands(start_modevo, tmp_path):
    emulator = start_modevo("emulate", "scene=wall", stdin=-1)
    port = re.search(r"/dev/\S+", emulator.stdout.readline())[0]
    words = ("calibrate", "--port", port, "--out", tmp_path, "distances=2", "angles=24", "speed=0.064")
    calibration = start_modevo(*words, stdin=-1)
    output, error = calibration.communicate("\n")
    if "Too few readings" in error:
        pytest.skip("the machine is too busy to read a turning robot in real time")
    assert "Nobody pressed Enter" in error
    assert read_samples(tmp_path / "wall.sample").readings[0, 0, 2] > 0.9, output
    assert Khepera(sensors=type(Khepera().sensors)(wall_table=tmp_path / "wall.sample")).optics.wall.table.angles == 24
    assert "Keeping" in start_modevo(*words, stdin=-1).communicate("")[0]
    error = emulator.communicate("faults.garbadge=1\nfaults.unplugged=true\n")[1]
    assert emulator.returncode == 0
    assert "Did you mean 'garbage'" in error


def test_a_goal_above_the_number_of_cylinders_ends_with_the_last_one():
    task = Khepera(goal=9, arena=Arena(cylinders=2))
    hardware, trial = KheperaHardware(direct()[0]), Trial(task, ["picked"])
    hardware.configure(task)
    hardware.holding = True
    for over in (False, True):
        hardware.robot.finish(hardware.apply([0, 0, 0, 1], trial))
        assert trial.over == over
    with pytest.raises(ModevoError, match="from 0 to 2"):
        trial.tally("released=3")
