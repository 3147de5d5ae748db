import cv2
from recordings import scene, true_mask, true_outline

from condensation_ros.core import Status, Tracker
from condensation_ros.core.detections import Detection, DetectionConfig, DetectionFeed
from condensation_ros.core.shape.geometry import outline_error


def box(index, target=0):
    return Detection(index / 30, box=cv2.boundingRect(true_mask(index, target)), label="kite")


def play(feed, indices):
    return [feed.update(scene(index), index / 30) for index in indices][-1]


def test_a_late_detection_starts_on_its_own_frame_and_catches_up():
    feed = DetectionFeed(Tracker())
    play(feed, range(20))
    feed.offer([box(5)])
    (estimate,) = play(feed, [20])
    assert estimate.status is Status.TRACKING and outline_error(estimate.outline, true_outline(20)) < 1.5


def test_a_match_corrects_a_track_and_keeps_its_id():
    feed = DetectionFeed(Tracker())
    feed.offer([Detection(0.0, outline=true_outline(0) + 9)])
    play(feed, range(3))
    feed.offer([box(2, 1), Detection(2 / 30, outline=true_outline(2))])
    first, _ = play(feed, [3])
    assert [(each.target_id, each.action) for each in feed.outcomes] == [(1, "started"), (0, "corrected")]
    assert outline_error(first.outline, true_outline(3)) < 1


def test_detections_too_old_or_past_the_limit_are_dropped_with_the_reason():
    feed = DetectionFeed(Tracker(), DetectionConfig(history=0.2, max_tracks=1))
    play(feed, range(20))
    feed.offer([box(2), box(19), box(19, 1)])
    assert len(play(feed, [20])) == 1
    old, taken, extra = (each.action for each in feed.outcomes)
    assert "are kept" in old and taken == "started" and "the limit" in extra


def test_only_tracks_that_detections_started_expire():
    feed = DetectionFeed(Tracker(), DetectionConfig(expiry=0.5))
    feed.tracker.add(scene(0), true_outline(0, 1))
    feed.offer([box(0)])
    play(feed, range(3))
    counts = [len(feed.update(0 * scene(0), index / 30)) for index in range(3, 60)]
    assert (counts[35], feed.tracker.ids) == (2, [0])
