"""Measurements on a pretrained network's features. The core is given the network, and imports nothing for it."""
