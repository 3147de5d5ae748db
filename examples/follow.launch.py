"""A robot's own launch file: a tracker for each of two cameras, and a follower on the front one."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

TRACKER = PathJoinSubstitution([FindPackageShare("condensation_ros"), "launch", "tracker.launch.py"])


def tracker(**arguments: object) -> GroupAction:
    """The group keeps one include's arguments from reaching the next."""
    include = IncludeLaunchDescription(PythonLaunchDescriptionSource(TRACKER), launch_arguments=arguments.items())
    return GroupAction([include], scoped=True)


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("dock", description="The target file that the rear camera looks for."),
            tracker(namespace="rear", image="image_raw", target=LaunchConfiguration("dock")),
            tracker(namespace="front", image="image_raw"),
            Node(
                package="condensation_ros",
                executable="follower.py",
                remappings=[("condensation_tracker/offset", "front/condensation_tracker/offset")],
            ),
        ]
    )
