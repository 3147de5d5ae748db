"""Reading and writing bags, with no ROS. It needs the pip extra `bags`."""
