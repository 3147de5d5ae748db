"""Measurements of the tracker. Run each from the checkout, as `scripts/exec python -m benchmarks.NAME`."""

import os

# Before NumPy and DDS load: one core, and no discovery beyond this computer.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
