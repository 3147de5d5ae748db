import csv
import json
from pathlib import Path

import numpy as np
import pytest
from estimates import estimate_at

from condensation_ros.core import Status
from condensation_ros.media.track_file import TrackWriter, read_track
from condensation_ros.media.track_rows import Details

STORED = Path(__file__).parent / "stored"
SQUARE = np.array([[10, 10], [30, 10], [30, 20.5], [10, 20.5]])


def assert_is_the_stored_track(path):
    records = list(read_track(path))
    assert [(r.frame, r.target_id) for r in records] == [(frame, target) for frame in range(3) for target in range(2)]
    assert [r.status for r in records[::2]] == [Status.TRACKING, Status.COASTING, Status.LOST]
    for record in records:
        assert (record.stamp, record.confidence) == (1700000000.125 + record.frame, 0.875)
        assert record.closed == (record.target_id == 0)
        assert np.array_equal(record.outline, SQUARE + np.array([record.frame, record.target_id]))


@pytest.mark.parametrize("name", ["track_v1.jsonl", "track_v1.csv"])
def test_a_version_1_file_opens_whole(name):
    assert_is_the_stored_track(STORED / name)


@pytest.mark.parametrize("name", ["track.jsonl", "track.CSV"])
def test_a_written_track_reads_back_before_it_is_closed(tmp_path, name):
    estimate = estimate_at(100.1234, 50, stamp=1700000000.033333333)
    with TrackWriter(tmp_path / name) as writer:
        writer.write(7, [estimate])
        (record,) = read_track(tmp_path / name)
    assert (record.frame, record.stamp) == (7, estimate.stamp)
    assert np.abs(record.outline - estimate.outline).max() <= 0.0005


def test_each_line_is_plain_json_with_the_whole_state(tmp_path):
    with TrackWriter(tmp_path / "track.jsonl") as writer:
        writer.write(0, [estimate_at(100, 50, rival=(10, 20))])
    row = json.loads((tmp_path / "track.jsonl").read_text())
    assert [row[key] for key in ("status", "x", "y", "theta", "scale")] == ["TRACKING", 100, 50, 0.25, 1.5]
    assert row["velocity"] == [1, -2, 0, 0]
    assert row["covariance"] == np.diag([1, 2, 1e-6, 1e-4]).tolist()
    assert row["modes"] == [[100, 50, 0.25, 1.5, 0.7], [10, 20, 0, 1, 0.3]]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_csv_saved_again_by_a_spreadsheet_reads_the_same(tmp_path, delimiter):
    rows = list(csv.reader((STORED / "track_v1.csv").read_text().replace("true", "TRUE").splitlines()))
    with open(tmp_path / "track.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*rows, [""] * len(rows[0])])
    assert_is_the_stored_track(tmp_path / "track.csv")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 3', "line 1.*version 3"),
        ('"COASTING"', '"fine"', "line 3.*status must be"),
        ('"frame": 2', '"frame": -2', "line 5.*whole number"),
        ('"outline"', '"outlines"', "line 1 has no 'outline'"),
        ("[10.000, 10.000]", "[NaN, 1]", "line 1.*finite"),
        ("]]}\n", "]\n", "line 1 is cut short"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, old, new, cause):
    (tmp_path / "track.jsonl").write_text((STORED / "track_v1.jsonl").read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"track.jsonl: {cause}"):
        list(read_track(tmp_path / "track.jsonl"))


def test_a_csv_header_in_other_case_or_spacing_is_read(tmp_path):
    clean = Path(__file__).with_name("stored") / "track_v1.csv"
    header, rest = clean.read_text().split("\n", 1)
    (tmp_path / "track.csv").write_text(header.title().replace("_", " ").replace(",", " , ") + "\n" + rest)
    found, wanted = ([repr(record) for record in read_track(path)] for path in (tmp_path / "track.csv", clean))
    assert found == wanted != []


@pytest.mark.parametrize("name", ["track_v2.jsonl", "track_v2.csv"])
def test_a_version_2_file_opens_whole(name):
    assert_is_the_stored_track(STORED / name)
    first, second, *_ = read_track(STORED / name)
    assert (first.label, first.selected, second.label, second.selected) == ("=dock", True, "", False)
    assert first.position.tolist() == [0.1, -0.2, 2] and second.position is None
    assert first.orientation == pytest.approx([0, 0, 0.5**0.5, 0.5**0.5])


@pytest.mark.parametrize("label", ["=1+1", "-x", "@a", "007", "1e5", "TRUE", "May 5", "'q", 'a,"b"\nc', "döck"])
def test_a_label_stays_text_in_a_spreadsheet_and_reads_back(tmp_path, label):
    with TrackWriter(tmp_path / "track.csv") as writer:
        writer.write(0, [estimate_at(100, 50)], [Details(label, bearing=np.array([0.6, 0, 0.8]))])
    with open(tmp_path / "track.csv", encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["label"] == (label if label[0] in "ad" else f"'{label}")
    assert next(read_track(tmp_path / "track.csv")).label == label
    numbers = [float(row[name]) for name in ("box_x", "box_width", "area", "y_velocity", "azimuth_deg")]
    assert numbers == pytest.approx([70, 61, np.pi * 900, -2, 36.87], rel=0.01) and row["range"] == ""
