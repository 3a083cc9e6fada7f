<?xml version="1.0"?>
<package format="3">
  <name>lmnet_ros</name>
  <version>0.4.0</version>
  <description>Objects and grasps from a camera's topics, by lmnet_tf.</description>
  <maintainer email="lmnet-tf@example.invalid">The lmnet_tf project</maintainer>
  <license>As lmnet_tf</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
