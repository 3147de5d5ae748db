"""What holds with none of the extra's packages, no model and no network."""

import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from recordings import scene

from condensation_ros.cli.main import main
from condensation_ros.learned import ModelError, load_features, load_segmenter
from condensation_ros.ros.launching import plan

PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "torch", "transformers")


@pytest.fixture(autouse=True)
def bare(monkeypatch, tmp_path):
    monkeypatch.setenv("CONDENSATION_MODELS", str(tmp_path))
    for package in PACKAGES:
        monkeypatch.setitem(sys.modules, package, None)


def test_importing_the_package_imports_none_of_the_extra():
    program = f"import sys; sys.modules.update(dict.fromkeys({PACKAGES}))\n"
    program += "from condensation_ros.cli import models, replay, select, track"
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2]).returncode == 0


def test_a_missing_package_is_named_with_how_to_install_it(tmp_path, capsys):
    with pytest.raises(ModelError, match="pip install onnxruntime"):
        load_features()
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).touch()
    with pytest.raises(ModelError, match=r"needs torch.*\[learned\]"):
        load_segmenter(tmp_path)
    assert main(["models", "get"]) == 2
    assert "[learned]" in capsys.readouterr().err


def test_a_command_does_not_start_without_the_segmenter_that_it_was_told_to_use(tmp_path, capsys):
    cv2.imwrite(image := str(tmp_path / "0.png"), scene(0))
    for command in ("select", "track"):
        assert main([command, image, "--segmenter", "--point", "70,70", "--out", str(tmp_path / "out.json")]) == 2
        assert "is missing; run `condensation models get segmenter`" in capsys.readouterr().err
    assert not (tmp_path / "out.json").exists()


def test_nothing_starts_without_the_features_that_it_was_told_to_use(tmp_path, capsys):
    cv2.imwrite(image := str(tmp_path / "0.png"), scene(0))
    assert main(["track", image, "--features", "--point", "70,70", "--out", str(tmp_path / "out.jsonl")]) == 2
    assert "pip install onnxruntime" in capsys.readouterr().err and not (tmp_path / "out.jsonl").exists()
    for value in ("true", "elsewhere.onnx"):
        with pytest.raises(ModelError, match="onnxruntime"):
            plan({"features": value})


def test_the_launch_argument_overrides_the_parameter_file(tmp_path):
    (file := tmp_path / "tracker.yaml").write_text("/**:\n  ros__parameters:\n    features_file: elsewhere.onnx\n")
    with pytest.raises(ModelError):
        plan({"params_file": str(file)})
    assert "elsewhere" not in plan({"params_file": str(file), "features": "false"}).nodes["tracker_node"].read_text()
