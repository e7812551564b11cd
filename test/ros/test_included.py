"""Our launch files inside a user's own, under the real `ros2 launch`. They run only with MODEVO_TEST_ROS2=1."""

import os
import signal

import pytest
from ros.harness import LAUNCHERS, ROS2, listen, wait_for
from ros.stand_ins import StandIn
from std_msgs.msg import String

from modevo_ros.nodes import contract

pytestmark = pytest.mark.skipif(ROS2 not in LAUNCHERS, reason="needs ros2 launch, and MODEVO_TEST_ROS2=1")

PARENT = """
import os
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import *
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import *

def ours(name, **arguments):
    path = os.path.join(get_package_share_directory("modevo_ros"), "launch", name + ".launch.py")
    return IncludeLaunchDescription(path, launch_arguments=(dict(rviz="false") | arguments).items())

def tell(context):
    print("IN FORCE", sorted(context.launch_configurations), os.environ["MODEVO_LAUNCHER_PID"], flush=True)

def generate_launch_description():
    return LaunchDescription([ExecuteProcess(cmd=["sleep", "300"], name="mine"), %s])
"""
QUICK = "episodes='1', speed='0', overrides='steps=20'"


def start(domain, actions, *words):
    (domain.folder / "run.launch.py").write_text(PARENT % actions)  # a user's file may have the name of one of ours
    return domain.start("ros2", "launch", "./run.launch.py", *words)


def commands(launch):
    """The command line of each of our nodes, by its full name."""
    found = {}
    for words in launch.members().values():
        remapped = dict(word.split(":=", 1) for word in words if word.startswith("__") and ":=" in word)
        if remapped:
            found[f"{remapped['__ns'].rstrip('/')}/{remapped['__node']}"] = words
    return found


def wait_until_only_the_parent_runs(launch):
    wait_for(lambda: len(launch.members()) <= 2, 30)
    assert ["sleep", "300", ""] in launch.members().values(), launch.output
    assert "process[mine" not in launch.output


def test_a_pushed_namespace_holds_and_only_a_passed_argument_arms(domain):
    (domain.folder / "armed.yaml").write_text("/**/robot_bridge:\n  ros__parameters:\n    armed: true\n")
    probe = domain.probe()
    robot, statuses = StandIn(probe, "thymio"), listen(probe, String, "/tb1/robot_status", contract.LATCHED)
    launch = start(
        domain,
        """
        GroupAction([PushRosNamespace("tb1"), SetParametersFromFile("armed.yaml"),
            ours("run_khepera", robot="thymio", armed="false")]),
        GroupAction([PushRosNamespace("tb2"), SetParameter("armed", True), ours("run", robot="thymio", namespace="a")]),
        ours("run", robot="thymio", namespace="passed", armed="true"), ours("run", robot="thymio", namespace="after"),
        """,
        "armed:=true",
    )
    wait_for(lambda: len(commands(launch)) == 12, 30)
    armed = {name: "armed:=true" in words for name, words in commands(launch).items() if name.endswith("bridge")}
    assert armed == {f"/{space}/robot_bridge": space == "passed" for space in ("tb1", "tb2/a", "passed", "after")}
    wait_for(lambda: statuses and "/tb1/proximity/left" in statuses[-1].data)
    assert not robot.commands
    assert "process has died" not in launch.output


def test_only_our_nodes_end_and_nothing_of_ours_stays_in_force(domain):
    launch = start(
        domain,
        f"""
        DeclareLaunchArgument("use_sim_time", default_value="true"),
        ours("run", controller="cartpole", namespace="one", use_sim_time=LaunchConfiguration("use_sim_time"), {QUICK}),
        OpaqueFunction(function=tell), ours("run_blimp"),
        """,
    )
    examiner = wait_for(lambda: commands(launch).get("/examiner"), 30)
    assert {"episodes:=5", 'overrides:=""', "use_sim_time:=true"} <= set(examiner)
    launch.wait_for_text("1 of 1 episodes succeeded")
    os.kill(launch.node("blimp"), signal.SIGKILL)
    launch.wait_for_text("blimp was killed by signal 9")
    wait_until_only_the_parent_runs(launch)
    passed = sorted(["controller", "namespace", "use_sim_time", "episodes", "speed", "overrides", "rviz"])
    assert f"IN FORCE {passed} {os.getpid()}" in launch.output


def test_a_mistake_in_an_include_is_named_and_the_parent_goes_on(domain):
    launch = start(domain, "ours('run', episods='1'), TimerAction(period=0.1, actions=[ours('evolve', robot='thymo')])")
    launch.wait_for_text("Did you mean 'episodes'?")
    launch.wait_for_text("Did you mean 'thymio'?")
    wait_until_only_the_parent_runs(launch)


def test_a_parameter_file_may_have_substitutions(domain):
    champion = "$(find-pkg-share modevo_ros)/config/champions/cartpole.json"
    (domain.folder / "mine.yaml").write_text(f"neural_controller:\n  ros__parameters:\n    controller: {champion}\n")
    launch = start(domain, f"GroupAction([PushRosNamespace('tb1'), ours('run', params_file='mine.yaml', {QUICK})])")
    launch.wait_for_text("cartpole.json in /tb1/simulator")
    launch.wait_for_text("1 of 1 episodes succeeded")
    wait_until_only_the_parent_runs(launch)
