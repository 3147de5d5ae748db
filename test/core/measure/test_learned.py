"""The measurements on a network's features, with a small hand-made network in its place."""

import cv2
import numpy as np
import pytest
from recordings import scene, true_outline
from star import follow_star, star

from condensation_ros.core import Config, Status, Tracker
from condensation_ros.core.frame import Frame
from condensation_ros.core.measure.learned import kind
from condensation_ros.core.measure.learned.crop import Crop
from condensation_ros.core.measure.learned.model import Learned
from condensation_ros.core.measure.window import Window
from condensation_ros.core.picture import as_picture, mapped, warped
from condensation_ros.core.shape.geometry import outline_error


class Network:
    """Random mixtures of the colour and the roughness round each cell."""

    def __init__(self):
        self.passes, self._mixing = 0, np.random.default_rng(0).standard_normal((20, 4)).astype(np.float32)

    def __call__(self, image):
        assert image.dtype == np.uint8 and image.shape[2] == 3 and not image.shape[0] % 16 + image.shape[1] % 16
        self.passes += 1
        colours = (image - np.float32(100)) / 80
        planes = np.dstack([colours, np.abs(colours[..., 1] - cv2.blur(colours[..., 1], (9, 9))) * 8])
        maps = (cv2.blur(planes, (stride + 1,) * 2)[::stride, ::stride] for stride in (4, 8, 16))
        return [np.tanh(each @ self._mixing.T).transpose(2, 0, 1) for each in maps]


def seen_by(network, window):
    frame = Frame(as_picture(window.frame.picture), backbone=network)
    return Window(frame, window.shape, window.state, window.layout, prior=window.prior)


def test_each_map_lies_where_the_image_does(window):
    def places(image):
        return [image[::stride, ::stride].transpose(2, 0, 1).astype(np.float32) for stride in (4, 8, 16)]

    ramps = np.dstack([*np.meshgrid(np.arange(250), np.arange(240)), np.zeros((240, 250))]).astype(np.uint8)
    crop = Crop.of(seen_by(places, window(ramps, (50, 50))))
    inner = np.s_[1:-1, 1:-1]
    expected = warped((crop.side,) * 2, crop.matrix)[inner]
    for first in (0, 3, 6):
        assert (
            np.abs(crop.features.reshape(crop.side, crop.side, -1)[inner][..., first : first + 2] - expected).max() < 1
        )


def test_the_object_is_located_and_its_pixels_are_told_from_the_rest(window):
    network, shift = Network(), (20, 10)
    learned = Learned(seen_by(network, window()), Config())
    later = seen_by(network, window(np.roll(scene(0), shift, axis=(1, 0))))
    assert learned.locate(later, ()).proposals[0].mean[:2] == pytest.approx(later.state[:2] + shift, abs=2)
    odds = learned.odds(later, ())
    for point, sign in ((true_outline(0).mean(axis=0) + shift, 1), ((45, 55), -1)):
        column, row = mapped(later.to_pixels, np.array(point)).round().astype(int)
        assert sign * odds[row, column] > 1
    assert network.passes == 2


def test_an_object_that_only_the_network_tells_from_its_background_is_outlined():
    errors = [outline_error(follow_star(each)[-1].outline, star(30)[1]) for each in (Network(), None)]
    assert errors[0] < min(4, errors[1] / 1.5)


def test_one_pass_serves_a_frame_and_a_seed_repeats():
    network = Network()
    estimates = follow_star(network)
    assert all(each.status is Status.TRACKING for each in estimates) and 25 < network.passes < 40
    assert np.array_equal(estimates[-1].outline, follow_star(network)[-1].outline)


def test_a_crisp_rigid_target_pays_only_when_it_is_taught():
    network, outlines = Network(), []
    for features in (network, None):
        tracker = Tracker(Config(seed=0), features=features)
        tracker.add(scene(0), true_outline(0))
        outlines.append([tracker.update(scene(index), index / 30)[0].outline for index in range(1, 40)])
    assert network.passes == 1 and np.array_equal(*outlines)


def test_a_saved_target_is_found_with_a_network_that_it_was_not_taught_with():
    taught, network = Tracker(), Network()
    tracker = Tracker(features=network)
    tracker.add_target(taught.target(taught.add(scene(0), true_outline(0))))
    (found,) = [tracker.update(scene(index), index / 30) for index in range(20, 40)][-1]
    assert network.passes and found.status is Status.TRACKING and outline_error(found.outline, true_outline(39)) < 1


def test_the_kind_vouches_for_a_changed_look_but_not_for_a_stranger():
    taught, unrelated = np.eye(2)
    assert 0 < kind.revised(-1.0, taught, taught, []) <= kind.VOUCHED
    assert kind.revised(-1.0, taught, taught, [taught]) == -1.0 == kind.revised(-1.0, None, taught, [])
    assert kind.revised(1.0, unrelated, taught, []) < 0


def test_what_is_no_network_is_refused():
    with pytest.raises(ValueError, match="load_features"):
        Tracker(features="features.onnx")
