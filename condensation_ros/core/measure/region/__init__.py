"""The region model: which pixels belong to the object."""
