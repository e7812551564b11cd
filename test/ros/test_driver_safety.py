"""The Khepera driver and the bridge, as processes, must stop their robot and start it only when armed.

How soon they stop is in test_driver_rules.py, and in real time in benchmarks/driver_stops.py.
"""

import math
import signal
import time

import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Twist
from ros.harness import listen, wait_for
from ros.rig import PROFILES, Rig, spinner
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from modevo_ros import ModevoError
from modevo_ros.nodes.driver_node import DriverNode
from modevo_ros.nodes.episodes import Episodes
from modevo_ros.nodes.manager import Manager
from modevo_ros.nodes.world_node import WorldNode

ARMING = "/**:\n  ros__parameters:\n    armed: true\n"


def diagnosed(heard, state):
    """Wait for a new diagnostic with this state, and return it with its values."""

    def latest():
        for message in heard[-1:]:
            [status] = message.status
            values = {pair.key: pair.value for pair in status.values}
            return values["state"] == state and (status, values)
        return None

    heard.clear()
    return wait_for(latest, 60)


@pytest.mark.parametrize(
    ("driver", "number", "status"),
    [("khepera_driver", signal.SIGINT, 0), ("robot_bridge", signal.SIGUSR1, 1)],
    ids=["SIGINT", "exception"],
)
def test_the_wheels_stop_without_actions_and_when_the_node_ends(driver, number, status, tmp_path):
    with Rig(tmp_path, driver) as rig:
        rig.speeds = [50.0, -50.0]
        rig.arm()
        assert max(left for _, (left, _) in rig.robot.commands) == pytest.approx(rig.task.profile.max_speed)
        rig.speeds = None
        rig.wait_until_still()
        rig.speeds = [0.04, math.nan]
        rig.wait_for_status("Stopped (the command for right was nan)")
        rig.speeds = [0.04, -0.04]
        rig.wait_until_still()
        assert rig.call("clear").success
        rig.arm()
        rig.driver.process.send_signal(number)
        rig.wait_until_still()
        assert rig.driver.wait() == status
        assert ("Traceback" in rig.driver.output) == bool(status)


def test_the_wheels_stop_when_the_launcher_is_killed(tmp_path):
    with Rig(tmp_path, "robot_bridge", "armed:=true", launched=True) as rig:
        wait_for(rig.has_moved)
        rig.driver.process.kill()
        rig.wait_until_still()
        wait_for(lambda: not rig.driver.members(), 20)


@pytest.mark.parametrize("driver", PROFILES)
def test_only_the_operator_starts_the_robot(driver, tmp_path):
    (tmp_path / "armed.yaml").write_text(ARMING)
    # The second is how launch_ros hands on a SetParameter.
    not_explicit = ("--params-file", "armed.yaml") if driver == "robot_bridge" else ("-p", "armed:=True")
    with Rig(tmp_path, driver, *not_explicit) as rig:
        diagnostics = listen(rig.probe, DiagnosticArray, "/diagnostics")
        rig.driver.wait_for_text("would do left=0.04")
        rig.wait_for_status("Ready, and not armed")
        assert not rig.has_moved()
        assert "Not armed: only -p armed:=true" in rig.driver.output

        rig.announce(spinner(rig.task, period=0.05))
        wait_for(lambda: "period 0.05" in diagnosed(diagnostics, "not ready")[1]["problems"])
        assert not rig.call("arm").success
        rig.announce(spinner(rig.task))
        rig.arm()

        assert rig.call("stop").success
        rig.wait_until_still()
        assert "was stopped" in rig.call("arm").message
        status, values = diagnosed(diagnostics, "stopped")
        assert (status.level, status.name) == (DiagnosticStatus.ERROR, f"{driver}: driver")
        assert (values["armed"], values["period_s"]) == ("false", "0.1")
        assert float(values["cycle_time_s"]) >= 0
        assert rig.call("clear").success
        rig.arm()

        rig.silence(True)
        rig.wait_for_status("Disarmed. Nothing could be commanded")
        rig.statuses.clear()
        rig.silence(False)
        rig.wait_for_status("Ready, and not armed")
        assert not any(rig.robot.commands[-1][1])
        rig.arm()

        rival = rig.probe.create_publisher(
            *((Twist, "cmd_vel") if driver == "robot_bridge" else (JointState, "action")), 1
        )
        rig.wait_for_status("too many publishers")
        rig.wait_until_still()
        assert "/probe" in rig.call("arm").message
        rig.probe.destroy_publisher(rival)
        rig.arm()
        # Ctrl-Z ends a driver, and does not freeze it.
        rig.driver.process.send_signal(signal.SIGTSTP if driver == "robot_bridge" else signal.SIGTERM)
        rig.wait_until_still()
        rig.driver.succeed()


def test_under_use_sim_time_the_robot_moves_only_while_the_clock_does(tmp_path):
    with Rig(tmp_path, "robot_bridge", "use_sim_time:=true", "armed:=true", launched=True) as rig:
        rig.wait_for_status("/clock is silent")
        assert not rig.has_moved()
        with pytest.raises(ModevoError, match="cannot change its clock"):
            Episodes(rig.probe).request("robot_bridge", use_sim_time=False)
        publisher, start = rig.probe.create_publisher(Clock, "/clock", 1), time.monotonic()

        def advance():
            seconds, nanoseconds = divmod(round((time.monotonic() - start) * 1e9), 10**9)
            publisher.publish(Clock(clock=Time(sec=seconds, nanosec=nanoseconds)))

        observations, timer = listen(rig.probe, JointState, "observation"), rig.probe.create_timer(0.01, advance)
        wait_for(lambda: rig.has_moved() and observations, 60)
        assert observations[-1].header.stamp.sec <= time.monotonic() - start
        timer.cancel()
        rig.wait_until_still()
        rig.wait_for_status("Disarmed. Nothing could be commanded")


def test_the_driver_rides_out_a_noisy_line_and_names_an_unplugged_one(tmp_path):
    with Rig(tmp_path, "khepera_driver") as rig:
        rig.arm()
        rig.robot.firmware.change(["faults.garbage=0.1"])
        rig.driver.wait_for_text("Paused: a")
        rig.robot.firmware.change(["faults.garbage=0"])
        count = len(rig.robot.commands)
        wait_for(lambda: any(any(speeds) for _, speeds in rig.robot.commands[count:]), 60)
        rig.robot.unplug()
        assert rig.driver.wait() == 2
        assert "unplugged" in rig.driver.output
        assert "Traceback" not in rig.driver.output


@pytest.mark.parametrize("base", [WorldNode, DriverNode, Manager])
def test_a_node_that_lacks_a_method_is_refused_when_it_is_built(base):
    with pytest.raises(TypeError, match="abstract"):
        type("Unfinished", (base,), {})("name")
