"""Start the tracker, and on request a source of images and RViz."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from condensation_ros.ros.launching import ARGUMENTS, plan

PACKAGE = "condensation_ros"


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: Any) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    wanted, namespace = plan(given), given["namespace"] or None
    nodes = [
        Node(
            package=PACKAGE,
            executable=executable,
            namespace=namespace,
            parameters=[file],
            remappings=[("image", given["image"])],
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
