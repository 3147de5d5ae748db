import cv2
import numpy as np
import pytest
from recordings import KITE, scene, true_mask, true_outline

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


def test_a_correction_that_the_tracker_turns_down_confirms_the_track():
    feed = DetectionFeed(Tracker())
    feed.tracker.add(scene(0), true_outline(0))
    play(feed, range(5))
    stray = KITE / 2 + true_outline(5).mean(axis=0) + (14, 4)  # Over the kite for one frame, and then gone.
    feed.update(cv2.fillPoly(scene(5), [stray.astype(np.int32)], (60, 255, 60)), 5 / 30)
    play(feed, range(6, 15))
    feed.offer([Detection(5 / 30, outline=stray)])
    (estimate,) = play(feed, [15])
    assert [each.action for each in feed.outcomes] == ["confirmed"]
    assert outline_error(estimate.outline, true_outline(15)) < 1.5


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


def test_an_unlabelled_target_takes_a_class_only_from_a_detection_that_fits_it():
    feed = DetectionFeed(Tracker())
    feed.tracker.add(scene(0), true_outline(0))
    feed.offer([Detection(0.0, box=(15, 25, 125, 95), label="person")])
    play(feed, [0])
    assert [(each.target_id, each.action) for each in feed.outcomes] == [(1, "started")]
    feed.offer([box(1)])
    play(feed, [1])
    assert (feed.classes, feed.labels) == ({0: "kite"}, {1: "person"})


class CountingTracker(Tracker):
    steps = 0

    def add(self, *given, since=(), **named):
        self.steps += 1 + len(since)
        return super().add(*given, since=since, **named)


@pytest.mark.parametrize("spread", [1, 20], ids=["one stamp", "many stamps"])
def test_a_flood_costs_each_frame_a_bounded_share_and_all_of_it_is_accounted_for(spread):
    feed, random = DetectionFeed(CountingTracker(), DetectionConfig(max_tracks=100)), np.random.default_rng(0)
    play(feed, range(25))
    shifts = random.uniform(0, (220, 150), (500, 2))
    flood = [Detection((20 - n % spread) / 30, outline=KITE / 3 + 30 + shift) for n, shift in enumerate(shifts)]
    settled = feed.offer(flood)
    for index in range(25, 55):
        feed.tracker.steps = 0
        play(feed, [index])
        assert feed.tracker.steps <= 60
        settled += len(feed.outcomes)
    assert settled == 500


def test_objects_that_one_frame_has_no_time_for_start_on_the_next():
    feed = DetectionFeed(Tracker())
    play(feed, range(25))
    feed.offer([box(2), box(2, 1)])
    assert len(play(feed, [25])) == 1
    for which, estimate in enumerate(play(feed, [26])):
        assert outline_error(estimate.outline, true_outline(26, which)) < 1.5
    assert feed.tracker.ids == [0, 1]
