"""What a user gives the tracker: outlines from gestures, and shape and motion learned from examples."""
