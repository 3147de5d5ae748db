"""Measurement models: what an image says of each particle. `model.py` is the interface that they share."""
