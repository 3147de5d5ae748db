"""Finding a target that is not where it was expected, and telling it from other objects."""
