<?xml version="1.0"?>
<!-- A lenticular blimp, in SI units. base_link is at the hull's centre, x ahead.
     The values are those of modevo_ros/tasks/blimp/hull.py; a test holds the two together. -->
<robot name="blimp">
  <material name="hull"><color rgba="0.45 0.66 0.82 0.3"/></material>
  <material name="dark"><color rgba="0.17 0.19 0.23 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 -1"/>
      <mass value="213.8028"/>
      <inertia ixx="1187.794" iyy="1187.794" izz="2138.028" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <!-- URDF has no ellipsoid, so the hull is drawn as nested discs. -->
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="4.98" length="0.76"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="4.7" length="1.54"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="4.13" length="2.22"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="3.3" length="2.77"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="2.27" length="3.14"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><cylinder radius="1.1" length="3.32"/></geometry>
      <material name="hull"/>
    </visual>
    <visual>
      <origin xyz="0 0 -2"/>
      <geometry><box size="1.2 2 0.6"/></geometry>
      <material name="dark"/>
    </visual>
  </link>

  <!-- The air that the hull carries along: its mean added mass, and its added inertia. -->
  <joint name="air_mount" type="fixed">
    <parent link="base_link"/>
    <child link="air"/>
  </joint>
  <link name="air">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="210.1253"/>
      <inertia ixx="992.8276" iyy="992.8276" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <!-- A frame for each motor. -->
  <joint name="fore_mount" type="fixed">
    <parent link="base_link"/>
    <child link="fore"/>
    <origin xyz="5 0 0"/>
  </joint>
  <link name="fore"/>
  <joint name="aft_mount" type="fixed">
    <parent link="base_link"/>
    <child link="aft"/>
    <origin xyz="-5 0 0"/>
  </joint>
  <link name="aft"/>
  <joint name="left_mount" type="fixed">
    <parent link="base_link"/>
    <child link="left"/>
    <origin xyz="0 5 0"/>
  </joint>
  <link name="left"/>
  <joint name="right_mount" type="fixed">
    <parent link="base_link"/>
    <child link="right"/>
    <origin xyz="0 -5 0"/>
  </joint>
  <link name="right"/>
  <joint name="side_mount" type="fixed">
    <parent link="base_link"/>
    <child link="side"/>
    <origin xyz="0 0 -2"/>
  </joint>
  <link name="side"/>
  <joint name="thrust_left_mount" type="fixed">
    <parent link="base_link"/>
    <child link="thrust_left"/>
    <origin xyz="0 1 -2"/>
  </joint>
  <link name="thrust_left"/>
  <joint name="thrust_right_mount" type="fixed">
    <parent link="base_link"/>
    <child link="thrust_right"/>
    <origin xyz="0 -1 -2"/>
  </joint>
  <link name="thrust_right"/>
</robot>
