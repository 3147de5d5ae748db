"""The window of `condensation select`."""
