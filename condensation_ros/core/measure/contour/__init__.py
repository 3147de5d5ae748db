"""The contour model: what lies along the outline's normals."""
