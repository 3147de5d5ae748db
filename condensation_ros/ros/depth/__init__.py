"""Depth images: decoding them, pairing them with frames, and the node's topic."""
