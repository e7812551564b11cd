"""`drive` with `robot:=joints`, against a stand-in with the topics and parameters of ros2_control's own nodes."""

import math
import os
import signal
import time

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.qos import qos_profile_system_default
from ros.harness import listen, trigger, wait_for
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from modevo_ros.nodes import contract

ORDER = ["elbow", "waist", "shoulder"]  # not the URDF's
START = {"shoulder": 0.4, "elbow": 1.0, "waist": -1.5}
STRIDE = 2.0 * 0.05  # the furthest that a joint may go in a period


class Arm:
    """The shipped arm under a forward position controller, with no velocity states. It lives on the node `probe`.

    As in ros2_controllers, the last command holds for ever, and a state that a joint lacks is NaN.
    """

    def __init__(self, node):
        self.pose, self.commands, self.silent, self._node = dict(START), [], False, node
        node.declare_parameters("", [("joints", ORDER), ("interface_name", "position")])
        node.create_subscription(Float64MultiArray, "~/commands", self._obey, qos_profile_system_default)
        self._states = node.create_publisher(JointState, "joint_states", qos_profile_system_default)
        node.create_timer(0.02, self._update)

    def _obey(self, message):
        self.commands.append(dict(zip(ORDER, message.data, strict=True)))

    def _update(self):
        for name, position in (self.commands[-1] if self.commands else {}).items():
            self.pose[name] += 0.4 * (position - self.pose[name])
        for part in () if self.silent else (["shoulder", "jaw"], ["waist", "elbow"]):
            message = JointState(name=part, position=[self.pose.get(name, 0.0) for name in part])
            message.header.stamp, message.velocity = self._node.get_clock().now().to_msg(), [math.nan] * 2
            self._states.publish(message)

    def tip(self):
        shoulder, elbow, waist = self.pose.values()
        out = 0.35 * math.sin(shoulder) + 0.3 * math.sin(shoulder + elbow)
        up = 0.35 * math.cos(shoulder) + 0.3 * math.cos(shoulder + elbow)
        return out * math.cos(waist), out * math.sin(waist), 0.45 + up


def test_the_champion_reaches_and_each_kind_of_stop_holds_the_pose(domain):
    probe = domain.probe()
    arm, statuses = Arm(probe), listen(probe, String, "robot_status", contract.LATCHED)
    diagnostics, targets = (
        listen(probe, DiagnosticArray, "/diagnostics"),
        probe.create_publisher(PoseStamped, "goal_pose", 1),
    )
    words = "robot:=joints", "controller:=reach", "overrides:=mode=position", "driver:=name=probe"
    launch = domain.launch("drive", *words)

    def arm_it():
        wait_for(lambda: trigger(probe, "joint_driver/arm").success, 60)

    def send(*point):
        target = PoseStamped()
        target.header.frame_id = "base_link"
        target.pose.position.x, target.pose.position.y, target.pose.position.z = point
        targets.publish(target)

    def stop_on_the_way(stop):
        """Send it to the far side, stop it as it swings round, and check that it stays short of there."""
        waist = arm.pose["waist"]
        point = (-0.2, math.copysign(0.4, -arm.tip()[1]), 0.7)
        send(*point)
        wait_for(lambda: abs(arm.pose["waist"] - waist) > 0.15, 60)
        stop()
        for _ in range(2):
            time.sleep(0.45)
            pose = dict(arm.pose)
        assert math.dist(arm.tip(), point) > 0.1
        assert math.dist(map(arm.commands[-1].get, pose), pose.values()) < 0.01

    launch.wait_for_text("Ready, and not armed")
    arm_it()
    wait_for(lambda: statuses and "There is no target" in statuses[-1].data, 60)
    assert arm.pose == START
    send(0.2, -0.4, 0.6)
    wait_for(lambda: statuses and "At the target (0.20, -0.40, 0.60)" in statuses[-1].data, 60)
    assert math.dist(arm.tip(), (0.2, -0.4, 0.6)) < 0.0325

    stop_on_the_way(lambda: trigger(probe, "joint_driver/stop"))
    wait_for(lambda: diagnostics and "Stopped" in diagnostics[-1].status[0].message)
    trigger(probe, "joint_driver/clear")
    arm_it()

    stop_on_the_way(lambda: setattr(arm, "silent", True))
    assert "Paused: joint_states had nothing of" in launch.output
    arm.silent = False
    arm_it()

    controller = launch.node("neural_controller")
    try:
        stop_on_the_way(lambda: os.kill(controller, signal.SIGSTOP))
    finally:
        os.kill(controller, signal.SIGCONT)
    arm_it()

    stop_on_the_way(lambda: launch.process.send_signal(signal.SIGINT))
    launch.wait()
    assert "Traceback" not in launch.output
    steps = zip([START, *arm.commands], arm.commands, strict=False)
    assert max(abs(new[name] - old[name]) for old, new in steps for name in ORDER) <= 3 * STRIDE + 1e-6
