import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from condensation_ros.ros.process import use_dds_profile

# Before NumPy loads: one thread rounds as the nodes do, on any number of cores.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Before DDS loads: nothing that a test sends may leave this computer, or meet another run's nodes.
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 70)
# Before the hub's client loads: its HTTP library overflows on a timeout of more than 24 days, as some mirrors set.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("ros") and not all(map(importlib.util.find_spec, ("rclpy", "condensation_ros.msg"))):
        pytest.skip("needs ROS 2 and the built workspace: run scripts/test")
    if item.get_closest_marker("learned") and item.config.option.markexpr != "learned":
        pytest.skip("downloads the pretrained models: run scripts/test --learned")


@pytest.fixture
def footage():
    folder = Path(__file__).parents[2] / "shared" / "footage"
    if not folder.is_dir():
        pytest.skip(f"needs the labelled clips in {folder}")
    return folder


@pytest.fixture(scope="session")
def ros_context():
    import rclpy

    use_dds_profile()
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def rig(ros_context, tmp_path):
    from rig import Rig

    with Rig(tmp_path) as made:
        yield made
