"""Videos, masks, target files, track files, drawing and generated scenes. No ROS."""
