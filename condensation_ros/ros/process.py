"""What a node's process needs before NumPy, OpenCV and DDS load, and how it runs and ends."""

from __future__ import annotations

import gc
import importlib.metadata
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
FAST_DDS_2 = ("humble", "iron", "jazzy")
SHARED_MEMORY_NEEDED = 128 * 2**20  # Our profile's segment is 32 MB, and other processes need theirs.
MIXED_LIST = "Sequence should be of same type"  # rcl's words for [10, 20.5]
LAST_CALLBACKS = 10  # Run as the node ends, so that an action's result still goes out.

stopping = threading.Event()


def prepare() -> None:
    """Call this before importing a node."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    # The tracker's arrays are too small to gain from threads, which would only spin on a robot's other cores.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    use_dds_profile()


def use_dds_profile() -> None:
    room = shutil.disk_usage("/dev/shm").free if Path("/dev/shm").is_dir() else 0
    distro = _distro()
    if profile := dds_profile({**os.environ, "ROS_DISTRO": distro}, room):
        from ament_index_python import get_package_share_directory

        path = Path(get_package_share_directory("condensation_ros"), "config", profile)
        # Fast DDS 3 renamed the variable, and warns of the old name.
        os.environ[PROFILE_VARIABLES[distro not in FAST_DDS_2]] = str(path)


def dds_profile(environment: Mapping[str, str], room: int) -> str | None:
    """Choose a Fast DDS profile with room for large images. It never changes discovery, nor replaces the user's."""
    own = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS", "ROS2_EASY_MODE")
    if any(environment.get(name) for name in own) or any(Path().glob("DEFAULT_FAST*_PROFILES.xml")):
        return None
    if room < SHARED_MEMORY_NEEDED:
        return None
    return "dds_local.xml" if _is_confined(environment) else "dds_network.xml"


def _is_confined(environment: Mapping[str, str]) -> bool:
    """Whether rcl keeps discovery on this host. Each distro passes over the variable that it does not know."""
    distro = environment.get("ROS_DISTRO") or "jazzy"
    old = environment.get("ROS_LOCALHOST_ONLY") == "1"
    # rcl takes any value that it does not know for LOCALHOST.
    new = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "") not in ("", "SUBNET", "SYSTEM_DEFAULT")
    return old if distro == "humble" else (old or new) if distro in ("iron", "jazzy") else new


def _distro() -> str:
    """ROS's wheels set no ROS_DISTRO, so rclpy's version stands in."""
    if distro := os.environ.get("ROS_DISTRO"):
        return distro
    try:
        major = int(importlib.metadata.version("rclpy").partition(".")[0])
    except importlib.metadata.PackageNotFoundError:
        return "jazzy"
    return "humble" if major <= 3 else "jazzy" if major <= 7 else "kilted"


def run(name: str, work: Callable[[Any], None], managed: bool = False) -> int:
    """Make a node and give it to `work`, which returns once `stopping` is set. Return the exit code."""
    import rclpy
    from rclpy.lifecycle import LifecycleNode
    from rclpy.signals import SignalHandlerOptions

    try:
        # rclpy's own handlers would end the context under a frame that is being published.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        advice = " Write every number of a list with a decimal point: [10.0, 20.5]." if MIXED_LIST in str(error) else ""
        print(f"{name}: error: {error}{advice}", file=sys.stderr)
        return 2
    node = LifecycleNode(name) if managed else rclpy.create_node(name)
    try:
        work(node)
    except (ValueError, OSError) as error:
        node.get_logger().fatal(str(error))
        return 2
    finally:
        # Python puts back the default handlers as it exits, and launch repeats a terminal's Ctrl-C.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        node.destroy_node()
        rclpy.shutdown()
    return 0


def spin(node: Any, last: Callable[[], None]) -> None:
    """Run callbacks until a signal comes, and then `last`. The node needs a timer, for a signal does not end a wait."""
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    gc.freeze()  # A full collection would otherwise walk every imported module, in the middle of some frame.
    while not stopping.is_set():
        executor.spin_once()
    last()
    for _ in range(LAST_CALLBACKS):
        executor.spin_once(0.01)
