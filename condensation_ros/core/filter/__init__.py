"""Condensation itself: particles, their dynamics, and the cycle of select, predict and measure."""
