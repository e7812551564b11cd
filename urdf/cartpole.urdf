<?xml version="1.0"?>
<!-- A pole on a cart on a rail, in SI units. base_link is on the floor under the rail's middle.
     Masses and lengths are those of modevo_ros/tasks/cartpole/task.py; a test holds the two together.
     Nothing collides, and the slider's stops lie far beyond the task's bounds. -->
<robot name="cartpole">
  <material name="rail"><color rgba="0.55 0.52 0.48 1"/></material>
  <material name="cart"><color rgba="0.16 0.44 0.62 1"/></material>
  <material name="pole"><color rgba="0.95 0.62 0.13 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><box size="4 0.04 0.04"/></geometry>
      <material name="rail"/>
    </visual>
  </link>

  <joint name="slider" type="prismatic">
    <parent link="base_link"/>
    <child link="cart"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="1 0 0"/>
    <limit lower="-10" upper="10" effort="10" velocity="100"/>
  </joint>
  <link name="cart">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1"/>
      <inertia ixx="0.0033" iyy="0.0087" izz="0.0096" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.3 0.16 0.12"/></geometry>
      <material name="cart"/>
    </visual>
  </link>

  <!-- A positive angle leans towards +x. The pole is a uniform rod. -->
  <joint name="hinge" type="continuous">
    <parent link="cart"/>
    <child link="pole"/>
    <origin xyz="0 -0.095 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="pole">
    <inertial>
      <origin xyz="0 0 0.5"/>
      <mass value="0.1"/>
      <inertia ixx="0.008333333" iyy="0.008333333" izz="1.1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.5"/>
      <geometry><cylinder radius="0.015" length="1"/></geometry>
      <material name="pole"/>
    </visual>
  </link>
</robot>
