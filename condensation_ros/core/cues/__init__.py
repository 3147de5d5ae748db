"""What is measured in an image: three cues along the outline's normals, and the texture within it."""
