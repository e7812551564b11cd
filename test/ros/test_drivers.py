"""Launches on robots, the operator's part, and the contract check, all as processes."""

import csv
import json
import sys
from pathlib import Path

import pytest
from emulation import Served
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from ros.harness import listen, trigger, wait_for
from ros.stand_ins import ROBOTS, StandIn
from sensor_msgs.msg import JointState, Range
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from modevo_ros import ModevoError, load_controller
from modevo_ros.nodes import contract
from modevo_ros.nodes.contract_check import check_period
from modevo_ros.nodes.episodes import Episodes

MODEVO = (sys.executable, "-m", "modevo_ros")
EXAMPLE = Path(__file__).parents[2] / "examples" / "own_driver.py"
EXAMPLE_WITH = f"""
import sys; sys.path.insert(0, {str(EXAMPLE.parent)!r})
from rclpy import qos
from modevo_ros.nodes import contract, process
import own_driver as example
{{}}
process.main("toy", example.ToyDriver)
"""


def test_the_champion_clears_an_arena_through_the_driver(domain):
    """One cylinder, since it runs in real time. benchmarks/driver_loop.py does the same with five."""
    with Served("arena={cylinders: 1, width: 0.25, height: 0.25}") as served:
        probe = domain.probe()
        kinds = {"odom": Odometry, "joint_states": JointState, "range/ir_7": Range, "markers": MarkerArray}
        heard = [listen(probe, kind, topic, 1) for topic, kind in kinds.items()]
        words = ("robot:=khepera", f"port:={served.port}", "armed:=true", "episodes:=1")
        launch = domain.launch("run_khepera", *words, "overrides:=arena.cylinders=1 goal=1")
        launch.wait_for_text("The trial is over")
        assert wait_for(lambda: served.firmware.machine.events.total() > 1, 10)
        assert served.firmware.machine.events == {"picked": 1, "released": 1}
        assert all(heard)
        domain.start(*MODEVO, "operate", "report", "released=1", "--wait", "60").succeed()
        assert "1 of 1 episodes succeeded" in launch.succeed()
        assert "from the operator, not from sensors: released, hit_wall" in launch.output


def test_evolution_on_the_robot_waits_for_the_operator_between_trials(domain):
    with Served("arena.cylinders=0") as served:
        probe = domain.probe()
        statuses, episodes = listen(probe, String, "robot_status", contract.LATCHED), Episodes(probe)
        observations = listen(probe, JointState, "observation", 1)
        words = ("config:=avoid", "evaluator:=graph", "generations:=1", "population:=2", "episodes:=0", "out:=run")
        settings = "overrides:=episodes=1 steps=3 selection.candidates=1 test_episodes=1 score.cruising=0"
        launch = domain.launch("evolve_khepera", "robot:=khepera", f"port:={served.port}", *words, settings)
        for cells in (6, 12):
            wait_for(lambda: observations and statuses and statuses[-1].data.startswith("Ready"), 60)
            assert observations[-1].header.frame_id.endswith(contract.PREVIEW)
            with pytest.raises(ModevoError, match="No trial has run"):
                episodes.request("khepera_driver", report="cells=1")
            observations.clear()
            wait_for(lambda: trigger(probe, "khepera_driver/arm").success, 60)
            wait_for(lambda: sum(contract.PREVIEW not in seen.header.frame_id for seen in observations) > 1, 30)
            statuses.clear()
            episodes.request("khepera_driver", report=f"cells={cells}")
        launch.succeed()
    [row] = csv.DictReader((domain.folder / "run" / "history.csv").read_text().splitlines())
    assert (row["best"], row["mean"]) == ("0.5", "0.375")  # the operator's 12 and 6 cells, of 24


@pytest.mark.parametrize("name", ROBOTS)
def test_an_obstacle_on_the_left_turns_each_robot_right(name, domain):
    probe, champion = domain.probe(), load_controller(f"avoid_{name}")
    robot, observations = StandIn(probe, name), listen(probe, JointState, "observation", 1)
    domain.launch("run", f"robot:={name}", "armed:=true")
    wait_for(lambda: len(robot.commands) > 1, 60)

    def speeds_when(seen):
        robot.seen, count = seen, len(robot.commands)
        return wait_for(lambda: len(robot.commands) > count + 5 and any(last := robot.commands[-1][1]) and last, 60)

    left, right = speeds_when({})
    in_the_open = [champion.step([0.0] * len(champion.inputs)) for _ in range(10)]
    assert (left, right) == pytest.approx(tuple(in_the_open[-1]), rel=0.1)
    assert min(left, right) > 0
    assert not any(wait_for(lambda: observations)[-1].position)
    left, right = speeds_when(robot.left_obstacle)
    assert left - right > 0.2 * champion.outputs[0].high
    sensors = zip(champion.task["profile"]["sensors"], observations[-1].position, strict=True)
    assert [20 < sensor["bearing_deg"] < 70 for sensor, value in sensors if value] == [True]


@pytest.mark.parametrize(
    ("name", "robot", "message"),
    [
        ("turtlebot3", {"command_type": Twist}, "as geometry_msgs/msg/Twist, but geometry_msgs/msg/TwistStamped is"),
        ("epuck2", {"command_qos": contract.LATCHED}, "with a QoS that does not match"),
    ],
)
def test_a_robot_that_could_not_hear_is_named_and_not_armed(name, robot, message, domain):
    probe = domain.probe()
    StandIn(probe, name, **robot)
    bridge = domain.start_node("robot_bridge", profile=name, armed=True)
    wait_for(lambda: f"/probe subscribes to /cmd_vel {message}" in trigger(probe, "robot_bridge/arm").message, 60)
    assert "Armed" not in bridge.output
    with pytest.raises(ModevoError, match=f"evolved for webots_epuck, which differs from {name}"):
        Episodes(probe).request("robot_bridge", task=json.dumps(load_controller("avoid_webots_epuck").task))


def check(domain, *words):
    """The status of `modevo check-driver`, and its lines other than "ok"."""
    program = domain.start(*MODEVO, "check-driver", "--wait", "60", *words)
    status, lines = program.wait(), program.output.splitlines()
    assert any(line.startswith("ok") for line in lines), program.output
    return status, [line for line in lines if not line.startswith("ok")]


def test_the_check_tells_a_wrong_period_from_late_and_lost_messages():
    check_period([0.1 * step + 0.06 - 0.02 * (step % 4) for step in range(12)], 0.1)
    check_period([0.1 * step for step in range(15) if step not in (5, 6, 7)], 0.1)
    with pytest.raises(ModevoError, match=r"every 0\.085 s"):
        check_period([0.085 * step for step in range(12)], 0.1)


def test_the_simulator_passes_the_contract_check(domain):
    domain.start_node("simulator")
    assert check(domain) == (0, [])


def test_the_khepera_driver_passes_it_and_then_takes_cmd_vel(domain):
    with Served() as served:
        domain.start_node("khepera_driver", port=served.port, task="khepera", armed=True)
        assert check(domain) == (0, [])
        assert not any(any(speeds) for _, speeds in served.commands)
        probe, twist = domain.probe(), Twist()
        twist.angular.z, commands = 100.0, probe.create_publisher(Twist, "cmd_vel", 1)
        wait_for(lambda: trigger(probe, "khepera_driver/arm").success, 60)
        wait_for(lambda: commands.publish(twist) or served.commands[-1][1] == (-0.08, 0.08), 60)
        wait_for(lambda: served.commands[-1][1] == (0, 0), 20)


def test_the_bridge_passes_it_without_being_armed(domain):
    robot = StandIn(domain.probe(), "epuck2")
    domain.start_node("robot_bridge", profile="epuck2")
    status, [line] = check(domain)
    assert (status, robot.commands) == (0, [])
    assert line.startswith("skip")


def test_the_example_driver_passes_it(domain):
    domain.start(sys.executable, EXAMPLE, "--ros-args", "-p", "armed:=true")
    assert check(domain) == (0, [])


def test_a_driver_passes_it_on_a_task_that_has_no_failures(domain):
    source = EXAMPLE.with_name("ball_and_beam.py").read_text()
    (domain.folder / "mine.py").write_text(source[: source.index("    def failures")].replace("0.02  # s", "0.1"))
    script = EXAMPLE_WITH.format("example.Toy.configure, example.Toy.read = (lambda *_: None), (lambda _: [0.0, 0.0])")
    parameters = ("-p", "task_file:=mine.py", "-p", "task:=ball_and_beam", "-p", "armed:=true")
    domain.start(sys.executable, "-c", script, "--ros-args", *parameters)
    assert check(domain, "--task", "mine.py") == (0, [])


@pytest.mark.parametrize(
    ("defect", "message"),
    [
        ("contract.OBSERVATION = contract.OBSERVATION._replace(qos=qos.qos_profile_sensor_data)", "QoS"),
        ("example.Toy.read = lambda self: [1023.0] * 6", "ir0 is 1023; expected 0 to 1"),
    ],
)
def test_the_check_names_a_defect(defect, message, domain):
    driver = domain.start(sys.executable, "-c", EXAMPLE_WITH.format(defect))
    probe = domain.probe()
    wait_for(lambda: probe.count_subscribers("action") or driver.process.poll())
    program = domain.start(*MODEVO, "check-driver", "--wait", "4")
    assert program.wait() == 1
    assert any(line.startswith("FAIL") and message in line for line in program.output.splitlines()), program.output
