"""From pixels to metres: the camera, the pose of a flat target, and position from depth."""
