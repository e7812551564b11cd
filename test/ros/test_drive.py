"""`drive`, rehearsed: the simulator node stands in for the robot behind the bridge, over the robot's own topics."""

import math
import signal
from pathlib import Path

from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Odometry
from ros.harness import listen, trigger, wait_for
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Int64, String
from visualization_msgs.msg import MarkerArray

import modevo_ros
from modevo_ros.nodes import contract

EXAMPLE = Path(__file__).parents[2] / "examples" / "follow_wall.py"


def place(odometry):
    return odometry.pose.pose.position.x, odometry.pose.pose.position.y


def test_the_champion_drives_to_goals_and_stands_still_between_them(domain):
    probe = domain.probe()
    poses, scans = listen(probe, Odometry, "odom"), listen(probe, LaserScan, "scan")
    markers, statuses = listen(probe, MarkerArray, "markers"), listen(probe, String, "robot_status", contract.LATCHED)
    contacts, goals = (
        listen(probe, Int64, "contacts", contract.LATCHED),
        probe.create_publisher(PoseStamped, "goal_pose", 1),
    )
    launch = domain.launch("drive", "overrides:=arena.width=1.2 arena.height=1.2 goal.distance=1")
    launch.wait_for_text("Ready, and not armed")
    commands = listen(probe, TwistStamped, "cmd_vel")

    def send(x, y, frame="odom"):
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = frame, x, y
        goals.publish(goal)

    def wait_for_status(text):
        wait_for(lambda: statuses and text in statuses[-1].data, 120)

    wait_for(lambda: trigger(probe, "robot_bridge/arm").success, 60)
    wait_for_status("There is no goal yet")
    send(0.0, 0.0, "somewhere")
    wait_for_status("The goal in the frame 'somewhere' is refused")
    assert not any(command.twist.linear.x or command.twist.angular.z for command in commands)
    for goal in ((0.15, 0.1), (-0.2, -0.1)):
        send(*goal)
        wait_for_status("At the goal ({:.2f}, {:.2f})".format(*goal))
        assert math.dist(place(poses[-1]), goal) < 0.12
    assert (contacts[-1].data, len(scans[-1].ranges)) == (0, 360)
    drawn = {marker.ns for array in markers for marker in array.markers}
    assert drawn >= {"arena", "robot", "ir", "goal", "trail"}
    launch.process.send_signal(signal.SIGINT)
    launch.wait()
    assert "Traceback" not in launch.output
    assert not wait_for(lambda: commands)[-1].twist.linear.x


def test_a_wheeled_task_of_ones_own_drives_a_robot_with_range_sensors(domain):
    settings = {"profile": "thymio", "generations": 10, "episodes": 2, "steps": 100, "test_episodes": 1}
    modevo_ros.evolve(None, settings, task=EXAMPLE, out=domain.folder / "run", workers=1)
    probe = domain.probe()
    poses, observations = listen(probe, Odometry, "odom"), listen(probe, JointState, "observation")
    launch = domain.launch("drive", "controller:=run", f"task:={EXAMPLE}", "armed:=true")
    launch.wait_for_text("Armed: the robot moves")
    wait_for(lambda: poses and math.dist(place(poses[0]), place(poses[-1])) > 0.05, 60)
    assert observations[-1].name[0] == "proximity/left"
    assert trigger(probe, "pilot/stop").success
    assert "report" not in launch.succeed()
