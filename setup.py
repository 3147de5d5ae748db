"""For `pip install .`, which gives the tracker and the `condensation` command without ROS. colcon uses CMake."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse(Path(__file__).with_name("package.xml"))

setup(
    name="condensation_ros",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    packages=[*find_packages(include=["condensation_ros", "condensation_ros.*"]), "condensation_ros.definitions"],
    # Bags that we write embed the messages' definitions.
    package_dir={"condensation_ros.definitions": "msg"},
    package_data={"condensation_ros.definitions": ["*.msg"]},
    python_requires=">=3.10",
    install_requires=["matplotlib", "numpy>=1.21", "opencv-python>=4.5", "PyYAML", "tqdm"],
    extras_require={
        "bags": ["mcap", "rosbags>=0.11"],
        "learned": ["huggingface_hub", "onnx", "onnxruntime", "safetensors", "torch", "transformers>=5"],
    },
    entry_points={"console_scripts": ["condensation = condensation_ros.cli.main:main"]},
)
