"""Start the tracker, and on request a source of images and RViz."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

# PyPI's OpenCV points Qt at its own plugins as it is imported. RViz would inherit that, and fail to start.
_environment = dict(os.environ)
from condensation_ros.ros.launching import ARGUMENTS, plan  # noqa: E402

for _name in os.environ.keys() - _environment.keys():
    del os.environ[_name]
os.environ.update(_environment)

PACKAGE = "condensation_ros"


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: Any) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    wanted = plan(given, pushed=context.launch_configurations.get("ros_namespace", ""))
    namespace = given["namespace"] or None
    nodes = [
        Node(
            package=PACKAGE,
            executable=executable,
            namespace=namespace,
            parameters=[file],
            remappings=[("image", wanted.image), *[("depth", wanted.depth)] * bool(wanted.depth)],
            output="screen",
            on_exit=_fail_with_node,
        )
        for executable, file in wanted.nodes.items()
    ]
    if wanted.rviz:
        view = Path(get_package_share_directory(PACKAGE), "config", "tracker.rviz")
        nodes.append(Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=["-d", str(view)]))
    return nodes


def _fail_with_node(event: Any, context: Any) -> None:
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} failed; its reason is above")
