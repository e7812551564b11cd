<?xml version="1.0"?>
<!-- A pendulum on a stand, in SI units. At 0 it is upright. Holding it out level would take 1.96 N m, and its motor
     has 0.8, so it must swing to get up. -->
<robot name="pendulum">
  <material name="stand"><color rgba="0.55 0.52 0.48 1"/></material>
  <material name="rod"><color rgba="0.16 0.44 0.62 1"/></material>
  <material name="bob"><color rgba="0.95 0.62 0.13 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0.05 0.01"/>
      <geometry><box size="0.3 0.2 0.02"/></geometry>
      <material name="stand"/>
    </visual>
    <visual>
      <origin xyz="0 0.07 0.31"/>
      <geometry><box size="0.04 0.04 0.62"/></geometry>
      <material name="stand"/>
    </visual>
  </link>

  <joint name="hinge" type="continuous">
    <parent link="base_link"/>
    <child link="rod"/>
    <origin xyz="0 0 0.6"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.8" velocity="15"/>
    <dynamics damping="0.005"/>
  </joint>
  <link name="rod">
    <inertial>
      <origin xyz="0 0 0.25"/>
      <mass value="0.2"/>
      <inertia ixx="0.004167" iyy="0.004167" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.25"/>
      <geometry><cylinder radius="0.01" length="0.5"/></geometry>
      <material name="rod"/>
    </visual>
  </link>

  <joint name="bob_mount" type="fixed">
    <parent link="rod"/>
    <child link="bob"/>
    <origin xyz="0 0 0.5"/>
  </joint>
  <link name="bob">
    <inertial>
      <mass value="0.3"/>
      <inertia ixx="0.000192" iyy="0.000192" izz="0.000192" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="bob"/>
    </visual>
  </link>

  <ros2_control name="pendulum" type="system">
    <hardware><plugin>mock_components/GenericSystem</plugin></hardware>
    <joint name="hinge">
      <command_interface name="effort"/>
      <state_interface name="position"/>
      <state_interface name="velocity"/>
    </joint>
  </ros2_control>
</robot>
