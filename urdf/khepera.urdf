<?xml version="1.0"?>
<!-- A Khepera with its gripper turret, in SI units. base_link is on the floor under the centre, x ahead.
     Dimensions are those of modevo_ros/tasks/wheeled/khepera_body.py; a test holds the two together.
     The body's 70 g are the paper's. The turret's 50 g, the other masses and the efforts are ours. -->
<robot name="khepera">
  <material name="body"><color rgba="0.16 0.44 0.62 1"/></material>
  <material name="dark"><color rgba="0.17 0.19 0.23 1"/></material>
  <material name="metal"><color rgba="0.62 0.66 0.71 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.016"/>
      <mass value="0.12"/>
      <inertia ixx="3.8e-05" iyy="3.8e-05" izz="4.5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.016"/>
      <geometry><cylinder radius="0.0275" length="0.028"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.016"/>
      <geometry><cylinder radius="0.0275" length="0.028"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.037"/>
      <geometry><box size="0.03 0.04 0.014"/></geometry>
      <material name="dark"/>
    </visual>
    <!-- Two Teflon balls, 0.1 mm off the floor so that the wheels carry the weight. -->
    <collision>
      <origin xyz="0.023 0 0.0031"/>
      <geometry><sphere radius="0.003"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.023 0 0.0031"/>
      <geometry><sphere radius="0.003"/></geometry>
    </collision>
  </link>

  <!-- A wheel collides as a sphere: it meets the floor in one point, as a thin tyre does.
       Its inertia includes the geared motor's. -->
  <link name="left_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.004"/>
      <inertia ixx="2e-06" iyy="2e-06" izz="2e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.0075" length="0.003"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.0075"/></geometry>
    </collision>
  </link>
  <joint name="left_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.0265 0.0075"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.005" velocity="135"/>
  </joint>
  <link name="right_wheel">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.004"/>
      <inertia ixx="2e-06" iyy="2e-06" izz="2e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.0075" length="0.003"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.0075"/></geometry>
    </collision>
  </link>
  <joint name="right_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.0265 0.0075"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.005" velocity="135"/>
  </joint>

  <!-- The arm is down at 0 and upright at a quarter turn. -->
  <link name="arm">
    <inertial>
      <origin xyz="0.03 0 -0.011"/>
      <mass value="0.01"/>
      <inertia ixx="5e-06" iyy="3e-06" izz="7e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.045 0 -0.017"/>
      <geometry><box size="0.006 0.061 0.006"/></geometry>
      <material name="metal"/>
    </visual>
    <collision>
      <origin xyz="0.045 0 -0.017"/>
      <geometry><box size="0.006 0.061 0.006"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.0225 0.029 -0.0085" rpy="0 0.361204 0"/>
      <geometry><box size="0.048 0.003 0.006"/></geometry>
      <material name="metal"/>
    </visual>
    <visual>
      <origin xyz="0.0225 -0.029 -0.0085" rpy="0 0.361204 0"/>
      <geometry><box size="0.048 0.003 0.006"/></geometry>
      <material name="metal"/>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.003" length="0.061"/></geometry>
      <material name="metal"/>
    </visual>
  </link>
  <joint name="arm_joint" type="revolute">
    <parent link="base_link"/>
    <child link="arm"/>
    <origin xyz="0 0 0.04"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="1.5708" effort="0.02" velocity="3.2"/>
  </joint>

  <!-- A finger is open at 0 and moves inwards. -->
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.003"/>
      <inertia ixx="5e-08" iyy="3.9e-07" izz="3.4e-07" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.037 0.003 0.014"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.037 0.003 0.014"/></geometry>
    </collision>
  </link>
  <joint name="left_finger_joint" type="prismatic">
    <parent link="arm"/>
    <child link="left_finger"/>
    <origin xyz="0.0665 0.029 -0.021"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.0275" effort="0.2" velocity="0.07"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.003"/>
      <inertia ixx="5e-08" iyy="3.9e-07" izz="3.4e-07" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.037 0.003 0.014"/></geometry>
      <material name="dark"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.037 0.003 0.014"/></geometry>
    </collision>
  </link>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="arm"/>
    <child link="right_finger"/>
    <origin xyz="0.0665 -0.029 -0.021"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.0275" effort="0.2" velocity="0.07"/>
  </joint>

  <!-- Infra-red sensors, left to right and then the two at the back. Each looks along its x. -->
  <link name="ir_0"/>
  <joint name="ir_0_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_0"/>
    <origin xyz="0.01030 0.02550 0.012" rpy="0 0 1.57080"/>
  </joint>
  <link name="ir_1"/>
  <joint name="ir_1_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_1"/>
    <origin xyz="0.02011 0.01875 0.012" rpy="0 0 0.78540"/>
  </joint>
  <link name="ir_2"/>
  <joint name="ir_2_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_2"/>
    <origin xyz="0.02680 0.00619 0.012" rpy="0 0 0.17453"/>
  </joint>
  <link name="ir_3"/>
  <joint name="ir_3_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_3"/>
    <origin xyz="0.02680 -0.00619 0.012" rpy="0 0 -0.17453"/>
  </joint>
  <link name="ir_4"/>
  <joint name="ir_4_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_4"/>
    <origin xyz="0.02011 -0.01875 0.012" rpy="0 0 -0.78540"/>
  </joint>
  <link name="ir_5"/>
  <joint name="ir_5_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_5"/>
    <origin xyz="0.01030 -0.02550 0.012" rpy="0 0 -1.57080"/>
  </joint>
  <link name="ir_6"/>
  <joint name="ir_6_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_6"/>
    <origin xyz="-0.02550 -0.01030 0.012" rpy="0 0 3.14159"/>
  </joint>
  <link name="ir_7"/>
  <joint name="ir_7_joint" type="fixed">
    <parent link="base_link"/>
    <child link="ir_7"/>
    <origin xyz="-0.02550 0.01030 0.012" rpy="0 0 3.14159"/>
  </joint>
</robot>
