"""A ROS 2 node around lmnet_tf."""
