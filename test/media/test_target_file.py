import dataclasses
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from condensation_ros.core import Target
from condensation_ros.media.target_file import MAX_BYTES, load_target, save_target

STORED = Path(__file__).parent / "stored" / "target_v1.json"
SQUARE = np.array([[10, 10], [30, 10], [30, 20.5], [10, 20.5]])


def assert_is_the_stored_target(target):
    assert target.closed
    assert np.array_equal(target.outline, SQUARE + 100)
    assert np.array_equal(target.metric, SQUARE / 100)
    (view,) = target.views
    assert view.image.shape == (32, 40, 3)
    assert view.image[15, 15].tolist() == [10, 120, 240]
    assert np.array_equal(view.outline, SQUARE)
    assert np.array_equal(target.shape.mean, SQUARE - [20, 15.25])
    assert np.array_equal(target.shape.modes, [[[-1, 0], [1, 0], [1, 0], [-1, 0]]])
    assert np.array_equal(target.motion.a, np.hstack([1.5 * np.eye(4), -0.56 * np.eye(4)]))
    assert np.array_equal(target.motion.b, np.diag([2, 2, 0.01, 0.01]))
    assert (target.motion.mean.tolist(), target.motion.period) == ([120, 115, 0, 0], 0.04)


def test_a_version_1_file_opens_whole():
    assert_is_the_stored_target(load_target(STORED))


def test_saving_loses_nothing(tmp_path):
    save_target(tmp_path / "copy", load_target(STORED))
    assert_is_the_stored_target(load_target(tmp_path / "copy"))


def test_a_bare_open_curve_is_stored(tmp_path):
    save_target(tmp_path / "curve.json", Target(SQUARE, closed=False))
    target = load_target(tmp_path / "curve.json")
    assert (target.closed, target.views, target.shape, target.motion, target.metric) == (False, (), None, None, None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_a_windows_editor_opens(tmp_path, encoding):
    (tmp_path / "dock.json").write_text(STORED.read_text(), encoding=encoding, newline="\r\n")
    assert_is_the_stored_target(load_target(tmp_path / "dock.json"))


def test_a_target_that_would_not_load_leaves_the_old_file(tmp_path):
    save_target(tmp_path / "dock.json", load_target(STORED))
    with pytest.raises(ValueError, match=r"cannot save.*outline must be finite"):
        save_target(tmp_path / "dock.json", dataclasses.replace(load_target(STORED), outline=SQUARE * np.nan))
    assert_is_the_stored_target(load_target(tmp_path / "dock.json"))
    assert [path.name for path in tmp_path.iterdir()] == ["dock.json"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a target file"),
        ({"outline": [[1, 2], [3]]}, "outline must be"),
        ({"closed": "no"}, "true or false"),
        ({"metirc": []}, "unknown key 'metirc'"),
        ({"shape": {"mean": [[0, 0]]}}, "'modes' is missing"),
        ({"motion": {"a": [[1]], "b": [[1]], "mean": [0], "period": 1}}, r"motion.a must be.*\(1, 2\)"),
        ({"views": [{"png": "AAAA", "outline": []}]}, "not a JPEG or a PNG"),
    ],
)
def test_a_wrong_field_is_named(tmp_path, change, cause):
    (tmp_path / "dock.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(ValueError, match=f"dock.json.*{cause}"):
        load_target(tmp_path / "dock.json")


@pytest.mark.parametrize("content", [b"", STORED.read_bytes()[:300], pickle.dumps(SQUARE), b"[" * 10**5], ids=len)
def test_other_bytes_are_refused(tmp_path, content):
    (tmp_path / "dock.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a target file"):
        load_target(tmp_path / "dock.json")


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(ValueError, match="there is no target file"):
        load_target(tmp_path / "big")
    with open(tmp_path / "big", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="at most 64 MB"):
        load_target(tmp_path / "big")
