"""The Khepera driver and the bridge, as processes, must stop their robot and start it only when armed."""

import json
import math
import os
import signal
import sys
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from emulation import Served
from geometry_msgs.msg import Twist
from ros.harness import Domain, listen, trigger, wait_for
from ros.stand_ins import StandIn
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from modevo_ros import Controller
from modevo_ros.networks.layered import Feedforward
from modevo_ros.nodes import contract
from modevo_ros.nodes.episodes import Episodes
from modevo_ros.tasks.catalog import parse_task

BOUND = 0.3
ATTEMPTS = 4
PROFILES = {"khepera_driver": "khepera", "robot_bridge": "thymio"}
both_drivers = pytest.mark.parametrize("driver", PROFILES)

# The node with a defect that SIGUSR1 sets off in its next cycle.
DEFECTIVE = """
import signal, sys
from modevo_ros.nodes import driver_node, process
signal.signal(signal.SIGUSR1, lambda *_: setattr(driver_node.DriverNode, "stamp", None))
sys.exit(process.main(sys.argv[1]))
"""


def spinner(task, period=0.1):
    """A controller that always turns on the spot."""
    network = Feedforward().build(task.inputs, task.outputs)
    genome = np.zeros((2, len(task.inputs) + 1), np.float32)
    genome[:, -1] = 1, -1
    return Controller(network, genome.ravel(), period=period, task=task.to_plain())


@contextmanager
def rig(folder, driver, *, armed=True, launched=False, own_controller=False):
    """The driver in an episode, with its robot and a controller."""
    with ExitStack() as stack:
        task = parse_task({"task": "avoid", "profile": PROFILES[driver], "steps": 10_000}, "test")
        spinner(task).save(folder / "spinner.json")
        served = stack.enter_context(Served("arena.cylinders=0")) if driver == "khepera_driver" else None
        domain = stack.enter_context(Domain(folder))
        probe = domain.probe()
        it = SimpleNamespace(domain=domain, probe=probe, task=task, robot=served or StandIn(probe, "thymio"))
        it.statuses = listen(probe, String, "robot_status", contract.LATCHED)
        if launched:
            words = [f"robot:={PROFILES[driver]}", "controller:=spinner.json", "armed:=true"]
            it.driver = domain.launch("run_khepera", *words, *([f"port:={served.port}"] if served else []))
        else:
            place = f"port:={served.port}" if served else "profile:=thymio"
            words = ("--ros-args", "-p", place, "-p", f"armed:={armed}")
            it.driver = domain.start(sys.executable, "-c", DEFECTIVE, driver, *words)
            if not own_controller:
                it.controller = domain.start_node("neural_controller", controller="spinner.json")
            it.episodes = Episodes(probe)
            it.episodes.request(driver, task=json.dumps(task.to_plain()), episode="one")
        yield it


def wait_until_moving(it):
    """Return just after a command has arrived: the worst moment, since it then holds the longest."""
    count = len(it.robot.commands)

    def moving():
        assert it.driver.process.poll() is None, it.driver.output
        return len(commands := it.robot.commands) > count + 1 and any(commands[-1][1])

    wait_for(moving, 60)


def wait_until_still(it):
    """Give the time of the stop command after which no other speed came."""

    def stopped_at():
        commands = list(it.robot.commands)
        last = max(index for index, (_, speeds) in enumerate(commands) if any(speeds))
        return last + 1 < len(commands) and time.monotonic() - commands[last + 1][0] > 0.3 and commands[last + 1][0]

    return wait_for(stopped_at, 20)


def wait_for_status(it, text):
    wait_for(lambda: any(text in status.data for status in it.statuses), 60)


def silence(it, silent):
    """Give the time from which readings are missing."""
    if isinstance(it.robot, Served):
        it.robot.firmware.change({"faults.silent": float(silent)})
        return time.monotonic()
    it.robot.silent = silent
    return it.robot.last_sent


@both_drivers
@pytest.mark.parametrize("cause", ["controller", "sensors", "SIGINT", "SIGTERM", "launcher", "exception"])
def test_the_wheels_stop_in_time(driver, cause, tmp_path):
    """A busy machine only ever adds delay, so a miss is tried again; a slow design would miss every time."""
    delays = []
    while len(delays) < ATTEMPTS and min(delays, default=math.inf) > BOUND:
        with rig(tmp_path, driver, launched=cause == "launcher") as it:
            wait_until_moving(it)
            began = time.monotonic()
            if cause == "sensors":
                began = silence(it, True)
            elif cause == "controller":
                it.controller.process.kill()
            else:
                number = {"launcher": "SIGKILL", "exception": "SIGUSR1"}.get(cause, cause)
                it.driver.process.send_signal(getattr(signal, number))
            delays.append(wait_until_still(it) - began)
            if cause == "exception":
                assert it.driver.wait() == 1
            elif cause.startswith("SIG"):
                it.driver.succeed()
    print(f"{driver}, {cause}: {delays}")
    assert min(delays) <= BOUND


@both_drivers
def test_only_the_operator_starts_the_robot(driver, tmp_path):
    with rig(tmp_path, driver, armed=False) as it:

        def arm():
            wait_for(lambda: trigger(it.probe, f"{driver}/arm").success, 60)
            wait_until_moving(it)

        it.driver.wait_for_text("would do left=0.0")
        wait_for_status(it, "Ready, and not armed")
        assert not any(any(speeds) for _, speeds in it.robot.commands)

        it.episodes.request("neural_controller", controller_json=spinner(it.task, period=0.05).to_json())
        wait_for_status(it, "period 0.05")
        assert "period 0.05" in trigger(it.probe, f"{driver}/arm").message
        it.episodes.request("neural_controller", controller_json=spinner(it.task).to_json())
        arm()

        assert trigger(it.probe, f"{driver}/stop").success
        wait_until_still(it)
        assert "was stopped" in trigger(it.probe, f"{driver}/arm").message
        assert trigger(it.probe, f"{driver}/clear").success
        arm()

        silence(it, True)
        wait_for_status(it, "Disarmed. Nothing could be commanded")
        it.statuses.clear()
        silence(it, False)
        wait_for_status(it, "Ready, and not armed")
        assert not any(it.robot.commands[-1][1])
        arm()

        served = isinstance(it.robot, Served)
        it.probe.create_publisher(*((JointState, "action") if served else (Twist, "cmd_vel")), 1)
        wait_until_still(it)
        assert "/probe" in trigger(it.probe, f"{driver}/arm").message


@both_drivers
def test_a_wild_action_is_clamped_and_a_nan_stops_the_robot(driver, tmp_path):
    with rig(tmp_path, driver, own_controller=True) as it:
        speeds, actions = [50.0, -50.0], contract.ACTION.publisher(it.probe)
        contract.CONTROLLER.publisher(it.probe).publish(contract.controller_message(spinner(it.task).to_json(), "test"))
        contract.OBSERVATION.subscribe(
            it.probe,
            lambda seen: actions.publish(JointState(header=seen.header, name=["left", "right"], position=speeds)),
        )
        wait_until_moving(it)
        assert max(left for _, (left, _) in it.robot.commands) == pytest.approx(it.task.profile.max_speed)
        speeds[1] = math.nan
        wait_for_status(it, "Stopped (the command for right was nan)")
        speeds[1] = 0.01
        wait_until_still(it)
        os.kill(it.driver.process.pid, signal.SIGTSTP)  # Ctrl-Z ends a driver, and does not freeze it
        it.driver.succeed()


def test_the_driver_rides_out_a_noisy_line_and_names_an_unplugged_one(tmp_path):
    with rig(tmp_path, "khepera_driver") as it:
        wait_until_moving(it)
        it.robot.firmware.change(["faults.garbage=0.1"])
        it.driver.wait_for_text("Paused: a")
        it.robot.firmware.change(["faults.garbage=0"])
        wait_until_moving(it)
        it.robot.unplug()
        assert it.driver.wait() == 2
        assert "unplugged" in it.driver.output
        assert "Traceback" not in it.driver.output
