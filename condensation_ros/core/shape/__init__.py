"""Outlines: polygons, splines, and the shape spaces that particles sample."""
