<launch>
  <arg name="model" default="lmnet-pick" description="A bundled name or a .tflite file"/>
  <arg name="image_topic" default="image_raw"/>
  <arg name="depth_topic" default="none" description="Aligned to the image"/>
  <arg name="camera_info_topic" default="camera_info"/>
  <arg name="region" default="[0, 0, 0, 0]" description="x, y, width, height; zeros for all"/>
  <arg name="depth_scale" default="0.0" description="Metres per unit; 0.0 for ROS's convention"/>
  <arg name="threads" default="1"/>

  <node pkg="lmnet_ros" exec="node" name="lmnet" output="screen">
    <param name="model" value="$(var model)"/>
    <param name="image_topic" value="$(var image_topic)"/>
    <param name="depth_topic" value="$(var depth_topic)"/>
    <param name="camera_info_topic" value="$(var camera_info_topic)"/>
    <param name="region" value="$(var region)"/>
    <param name="depth_scale" value="$(var depth_scale)"/>
    <param name="threads" value="$(var threads)"/>
  </node>
</launch>
