<?xml version="1.0"?>
<!-- A desk arm with three joints, in SI units: a waist about z, then a shoulder and an elbow about y.
     With all at 0 it points straight up. The links are uniform cylinders, and tool0 is a frame with no mass. -->
<robot name="arm">
  <material name="base"><color rgba="0.55 0.52 0.48 1"/></material>
  <material name="upper"><color rgba="0.16 0.44 0.62 1"/></material>
  <material name="lower"><color rgba="0.95 0.62 0.13 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.05" length="0.4"/></geometry>
      <material name="base"/>
    </visual>
  </link>

  <joint name="waist" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 0 0.45"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8" upper="2.8" effort="6" velocity="2"/>
    <dynamics damping="0.1"/>
  </joint>
  <link name="turret">
    <inertial>
      <mass value="0.8"/>
      <inertia ixx="0.000987" iyy="0.000987" izz="0.00064" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><cylinder radius="0.04" length="0.1"/></geometry>
      <material name="base"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="8" velocity="2"/>
    <dynamics damping="0.1"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.175"/>
      <mass value="0.7"/>
      <inertia ixx="0.007255" iyy="0.007255" izz="0.000219" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.175"/>
      <geometry><cylinder radius="0.025" length="0.35"/></geometry>
      <material name="upper"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.35"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.2" upper="2.2" effort="3" velocity="2"/>
    <dynamics damping="0.05"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.15"/>
      <mass value="0.4"/>
      <inertia ixx="0.00304" iyy="0.00304" izz="8e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.02" length="0.3"/></geometry>
      <material name="lower"/>
    </visual>
  </link>

  <joint name="tool_mount" type="fixed">
    <parent link="forearm"/>
    <child link="tool0"/>
    <origin xyz="0 0 0.3"/>
  </joint>
  <link name="tool0"/>
</robot>
