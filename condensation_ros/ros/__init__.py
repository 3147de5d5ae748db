"""What lies between ROS messages and the tracker. Only the nodes and their parts need rclpy."""
