"""A robot's own URDF or xacro, as its body in PyBullet."""

import math

import pytest
from wheeled_support import task_of

from modevo_ros import ModevoError
from modevo_ros.files.urdf import read_urdf

# As real ones are: a massless root that is not under the axle, wheels that turn about their own z, one of them the
# other way round, no limits of effort, a caster, a mast, and a mesh in its package.
ROBOT = """<?xml version="1.0"?>
<robot name="cart" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find cart_description)/urdf/wheel.xacro"/>
  <link name="base_footprint"/>
  <joint name="lift" type="fixed"><parent link="base_footprint"/><child link="base"/><origin xyz="0 0 0.05"/></joint>
  <link name="base">
    <visual><geometry><mesh filename="package://elsewhere/not_needed.dae"/></geometry></visual>
    <collision>
      <geometry><mesh filename="package://cart_description/box.obj" scale="0.06 0.05 0.02"/></geometry>
    </collision>
    <collision><origin xyz="-0.05 0 -0.04"/><geometry><sphere radius="0.0095"/></geometry></collision>
    <collision><origin xyz="0.055 0 0.3"/><geometry><box size="0.09 0.02 0.02"/></geometry></collision>
    <inertial><mass value="1"/><inertia ixx="0.002" iyy="0.002" izz="0.003" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="to_laser" type="fixed"><parent link="base"/><child link="laser"/></joint>
  <link name="laser"/>
  <xacro:wheel name="port" side="1"/>
  <xacro:wheel name="starboard" side="-1"/>
</robot>
"""
WHEEL = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:macro name="wheel" params="name side">
  <link name="${name}">
    <collision><geometry><cylinder radius="0.03" length="0.01"/></geometry></collision>
    <inertial><mass value="0.03"/><inertia ixx="1e-5" iyy="1e-5" izz="2e-5" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="${name}_axle" type="continuous"><parent link="base"/><child link="${name}"/>
    <origin xyz="0.02 ${0.08 * side} -0.02" rpy="${-side * pi / 2} 0 0"/><axis xyz="0 0 1"/></joint>
</xacro:macro></robot>
"""
BOX = "".join(f"v {x} {y} {z}\n" for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)) + "".join(
    f"f {face}\n" for face in ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")
)


def write_robot(folder, old="", new=""):
    package = folder / "src" / "cart"
    (package / "urdf").mkdir(parents=True)
    (package / "package.xml").write_text("<package><name>cart_description</name></package>")
    (package / "box.obj").write_text(BOX)
    assert old in ROBOT + WHEEL
    (package / "urdf" / "wheel.xacro").write_text(WHEEL.replace(old, new))
    (package / "urdf" / "cart.urdf").write_text(ROBOT.replace(old, new))
    return package / "urdf" / "cart.urdf"


def cart(file):
    return task_of("avoid", profile={"base": "turtlebot3", "urdf": file, "blind_zone": 0}, arena__cylinders=0)


def test_it_drives_as_the_native_robot_does_and_touches_with_its_own_shape(tmp_path, capfd):
    task = cart(write_robot(tmp_path))
    with task.open_world() as native, task.open_world("pybullet") as world:
        assert 'name="starboard_axle"' in world.robot_description()
        assert "package://elsewhere/not_needed.dae" in world.robot_description()
        for each in (native, world):
            each.reset(3)
            for action in [(0.05, -0.05)] * 5 + [(0.1, 0.1)] * 10:
                each.step(action)
        assert math.dist(native.position(), world.position()) < 0.01
        assert world.state.robot.heading == pytest.approx(native.state.robot.heading, abs=0.03)
        masses = [world.client.getDynamicsInfo(world.robot.id, link)[0] for link in range(-1, 3)]
        assert sum(masses) == pytest.approx(1.06, abs=1e-4), "frames weigh nothing"
        while not world.done:
            world.step((0.1, 0.1))
        robot, room = world.state.robot, task.plan.room
        assert world.tally()["hit_wall"] == 1
        assert 0.05 < min(room.width / 2 - abs(robot.x), room.height / 2 - abs(robot.y)) < 0.095, "inside the circle"
    assert "No inertial data" not in capfd.readouterr().out


def test_the_digest_follows_includes_and_meshes_but_not_the_folder(tmp_path):
    first, moved, edited = (
        write_robot(tmp_path / name, *edit) for name, edit in (("a", ()), ("b", ()), ("c", ('"0.03"', '"0.04"')))
    )
    assert read_urdf(first).digest == read_urdf(moved).digest != read_urdf(edited).digest
    (moved.parents[1] / "box.obj").write_text(BOX.replace("-1", "-2"))
    assert read_urdf(first).digest != read_urdf(moved).digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>\n", "", "is not valid XML"),
        ("$(find cart_description)", "$(find nowhere)", "names the package nowhere, which was not found"),
        ("${0.08 * side}", "${track * side}", "xacro cannot expand it .*track"),
        ("/box.obj", "/lost.obj", "the link 'base' needs .*lost.obj, which is missing"),
        ('<mass value="1"/>', '<mass value="1,5"/>', "the link 'base' has value=\"1,5\"; expected a number"),
        ('<child link="laser"/>', '<child link="lidar"/>', "the joint 'to_laser' joins 'lidar', which is not a link"),
        ('<link name="laser"/>', '<link name="laser"/><link name="stray"/>', "the link 'stray' is not joined"),
        ('<mass value="0.03"/>', '<mass value="0"/>', "the link 'port' moves, but has no mass"),
        ("${0.08 * side}", "${0.05 * side}", "has 0 pairs of wheels that are 0.16 m apart.*port_axle at y = 0.05"),
    ],
)
def test_a_bad_urdf_is_named_with_the_cause(old, new, message, tmp_path):
    with pytest.raises(ModevoError, match=f"cart.urdf: .*{message}"):
        cart(write_robot(tmp_path, old, new)).open_world("pybullet")
