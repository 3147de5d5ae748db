"""A better track after the fact, from keyframes and from later frames."""
