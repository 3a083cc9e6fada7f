"""ROS's messages as frames, for bags and for the node. Nothing here needs ROS itself."""
