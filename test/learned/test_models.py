"""The real models, from the hub."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from recordings import scene, write_bag
from rig import frames
from star import follow_star, star

from condensation_ros.cli.main import main
from condensation_ros.core import Gesture, Status, candidates, outline_from_box, outline_from_point
from condensation_ros.core.shape.geometry import outline_error
from condensation_ros.learned import Features, ModelError, Sam2, load_features, load_segmenter
from condensation_ros.media.scenes import make_scene

pytestmark = pytest.mark.learned


def python(*arguments, **environment):
    command, root = [sys.executable, *map(str, arguments)], Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture(scope="module", autouse=True)
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONDENSATION_MODELS", str(folder))
        assert main(["models", "get"]) == 0
        yield folder


@pytest.mark.parametrize(("backbone", "channels"), [("large", (24, 40, 112)), ("small", (16, 24, 48))])
def test_features_tell_an_object_from_its_background_in_a_later_frame(backbone, channels, tmp_path):
    assert main(["models", "get", "features", "--backbone", backbone, "--folder", str(tmp_path)]) == 0
    (file,) = tmp_path.iterdir()
    assert file.stat().st_size < 3.5e6
    features, clip = load_features(file), make_scene("hand", 0)
    seen = []
    for index in (0, 20):
        maps = features(clip.frame(index)[:480, :640])
        assert [each.shape for each in maps] == [(c, 480 // s, 640 // s) for c, s in zip(channels, features.strides)]
        assert all(each.dtype == np.float32 for each in maps)
        region = cv2.fillPoly(np.zeros((30, 40), np.uint8), [(clip.outlines(index)[0] / 16).round().astype("i4")], 1)
        seen.append((maps[2].reshape(channels[2], -1).T, region.ravel() > 0))
    (taught, was_object), (later, is_object) = seen
    nearest = ((later[:, None] - taught) ** 2).sum(axis=2).argmin(axis=1)
    assert was_object[nearest][is_object].mean() > 0.6 and was_object[nearest][~is_object].mean() < 0.05


def test_the_export_computes_what_timm_does():
    # The figures are the mean magnitudes of timm's own three maps of this image.
    image = (np.indices((64, 96, 3)) * np.array([3, 5, 70])[:, None, None, None]).sum(axis=0).astype(np.uint8)
    assert [np.abs(each).mean() for each in load_features()(image)] == pytest.approx(
        [10.7812, 12.0615, 3.925], rel=1e-3
    )


def test_features_need_only_their_file_and_onnxruntime():
    blocked = ("huggingface_hub", "onnx", "safetensors", "torch", "transformers")
    program = f"import sys; sys.modules.update(dict.fromkeys({blocked})); import numpy, condensation_ros.learned\n"
    program += "print(len(condensation_ros.learned.load_features()(numpy.zeros((16, 16, 3), 'u1'))))"
    assert python("-c", program).stdout == "3\n"


def test_features_refuse_an_image_that_does_not_fit():
    for image, reason in [(np.zeros((20, 32, 3), np.uint8), "multiples of 16"), (np.zeros((16, 16, 3)), "uint8")]:
        with pytest.raises(ValueError, match=reason):
            load_features()(image)


def test_a_missing_cut_or_foreign_backbone_is_told_apart(models, tmp_path):
    whole, file = (models / "features.onnx").read_bytes(), tmp_path / "features.onnx"
    with pytest.raises(ModelError, match="is missing; run `condensation models get features`"):
        load_features(file)
    for content, reason in [(whole[:99999], "cut short"), (whole.replace(b"stride16", b"logits16"), "other network")]:
        file.write_bytes(content)
        with pytest.raises(ModelError, match=reason):
            load_features(tmp_path)


def test_a_cut_or_foreign_segmenter_is_refused_and_getting_it_again_mends_it(models, tmp_path):
    from safetensors.numpy import save

    weights = shutil.copytree(models / "segmenter", tmp_path / "segmenter") / "model.safetensors"
    for content, reason in [(weights.read_bytes()[:99999], "cut short"), (save({"a": np.ones(1)}), "other network")]:
        weights.write_bytes(content)
        with pytest.raises(ModelError, match=reason):
            load_segmenter(weights.parent)
    assert main(["models", "get", "segmenter", "--folder", str(tmp_path)]) == 0
    assert weights.read_bytes() == (models / "segmenter" / weights.name).read_bytes()


def test_an_unreachable_hub_is_told_with_what_to_do(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HOME": str(tmp_path), "no_proxy": "*"}
        result = python("-m", "condensation_ros.cli.main", "models", "get", "--folder", tmp_path, **hub)
    assert result.returncode == 2 and "check the connection" in result.stderr and "Traceback" not in result.stderr


@pytest.fixture
def passes(monkeypatch):
    """The images that went through the segmenter's encoder."""
    images, encode = [], Sam2._encode
    monkeypatch.setattr(Sam2, "_encode", lambda self, image: images.append(image) or encode(self, image))
    return images


def test_every_gesture_on_an_image_shares_one_pass_of_the_encoder(passes):
    clip, segmenter = make_scene("leaf", 0), load_segmenter()
    image, truth = clip.frame(0), clip.outlines(0)[0]
    box, middle = cv2.boundingRect(truth.astype(np.float32)), truth.mean(axis=0)
    assert outline_error(outline_from_box(image, box, segmenter), truth) < 2
    assert outline_error(outline_from_point(image, middle, segmenter), truth) < 2
    assert outline_error(candidates(image, Gesture(box, [middle], [(5, 5)]), segmenter)[0].outline, truth) < 2
    assert len(passes) == 1
    image[:] = image[:, ::-1]
    mirrored = truth * (-1, 1) + (image.shape[1] - 1, 0)
    assert outline_error(outline_from_point(image, mirrored.mean(axis=0), segmenter), mirrored) < 2


@pytest.mark.parametrize(("command", "source"), [("select", "0.png"), ("track", "0.png"), ("replay", "bag")])
def test_the_commands_use_the_segmenter_once(command, source, passes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("0.png", scene(0))
    write_bag(Path("bag"), {"/cam/image": frames(range(3))})
    assert main([command, source, "--segmenter", "--point", "70,70", "--out", "out.json"]) == 0
    assert len(passes) == 1


@pytest.mark.parametrize(("command", "source"), [("track", "frames"), ("replay", "bag")])
def test_the_commands_track_with_the_features(command, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    for index in range(3):
        cv2.imwrite(f"frames/{index}.png", scene(index))
    write_bag(Path("bag"), {"/cam/image": frames(range(3))})
    images, run = [], Features.__call__
    monkeypatch.setattr(Features, "__call__", lambda self, image: images.append(image) or run(self, image))
    assert main([command, source, "--features", "--point", "70,70", "--out", "out.jsonl"]) == 0
    assert images and Path("out.jsonl").read_text().count("TRACKING") == 3


def test_the_features_outline_an_object_by_its_texture():
    last = follow_star(load_features())[-1]
    assert last.status is Status.TRACKING and outline_error(last.outline, star(30)[1]) < 4
