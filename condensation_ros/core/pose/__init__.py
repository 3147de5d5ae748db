"""From pixels to metres: the camera, and the pose of a flat target."""
