import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from condensation_ros.core import Gesture, candidates, outline_from_box, outline_from_mask, outline_from_point
from condensation_ros.core.shape.geometry import area, outline_error
from condensation_ros.core.teaching.paths import untangled
from condensation_ros.media.scenes import make_scene


def first_frame(name, seed=0):
    scene = make_scene(name, seed)
    return scene.frame(0), scene.outlines(0)[0]


def box_of(outline, slack=0.0):
    sides = np.ptp(outline, axis=0) + 1
    return (*(outline.min(axis=0) - slack * sides), *(sides * (1 + 2 * slack)))


@pytest.mark.parametrize("slack", [0, 0.12])
@pytest.mark.parametrize("name", ["plain", "triplets", "leaf"])
def test_a_tight_or_loose_box_gives_the_objects_outline(name, slack):
    image, truth = first_frame(name)
    assert outline_error(outline_from_box(image, box_of(truth, slack)), truth) < 1


@pytest.mark.parametrize("name", ["plain", "triplets", "leaf"])
def test_a_click_gives_the_objects_outline(name):
    image, truth = first_frame(name)
    assert outline_error(outline_from_point(image, truth.mean(axis=0) + np.array([9, 4])), truth) < 1


def test_grey_and_very_large_images_give_the_same_outline():
    image, truth = first_frame("plain")
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    assert outline_error(outline_from_box(grey, box_of(truth)), truth) < 1
    large, large_truth = cv2.resize(image, None, fx=6, fy=6), 6 * truth + 2.5
    assert outline_error(outline_from_box(large, box_of(large_truth)), large_truth) < 3
    assert outline_error(outline_from_point(large, large_truth.mean(axis=0)), large_truth) < 3


def test_a_concave_object_keeps_its_hollow():
    shape = np.array([(60, 40), (90, 40), (90, 120), (150, 120), (150, 40), (180, 40), (180, 150), (60, 150)])
    image = cv2.fillPoly(np.full((200, 240, 3), 60, np.uint8), [shape], (30, 200, 220))
    assert outline_error(outline_from_box(image, box_of(shape, 0.05)), shape) < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_sign_on_a_tiled_wall_takes_no_tiles_along(seed):
    tiles = np.random.default_rng(seed).integers(70, 170, (16, 21, 3), np.uint8)
    arrow = np.array([(246, 218), (327, 218), (327, 181), (394, 240), (327, 299), (327, 262), (246, 262)])
    image = cv2.fillPoly(cv2.resize(tiles, (640, 480), interpolation=cv2.INTER_NEAREST), [arrow], (30, 190, 235))
    assert outline_error(outline_from_box(image, box_of(arrow, 0.04)), arrow) < 1
    assert outline_error(outline_from_point(image, (320, 236)), arrow) < 1


def test_a_rim_is_found_though_its_inside_looks_like_its_outside():
    image = cv2.circle(np.full((200, 240), 120, np.uint8), (110, 100), 50, 220, 2, cv2.LINE_AA)
    radii = np.linalg.norm(outline_from_box(image, (54, 44, 113, 113)) - (110, 100), axis=1)
    assert np.abs(radii - 50).max() < 3


def test_a_body_of_several_colours_keeps_its_limbs_and_not_the_ground_between_them():
    rng = np.random.default_rng(0)
    image = cv2.blur(rng.integers((30, 90, 30), (110, 200, 110), (240, 320, 3)).astype(np.uint8), (3, 3))
    body = np.zeros(image.shape[:2], np.uint8)
    for end, colour in [((90, 60), (220, 220, 220)), ((235, 80), (40, 40, 200)), ((120, 210), (90, 20, 20))]:
        cv2.line(image, (160, 110), end, colour, 16)
        cv2.line(body, (160, 110), end, 1, 16)
    cv2.line(body, (160, 110), (200, 215), 1, 3)  # A limb that cannot be seen still widens the box.
    x, y, width, height = box = cv2.boundingRect(body)
    outline = outline_from_box(image, box)
    region = cv2.fillPoly(np.zeros_like(body), [outline.round().astype(np.int32)], 1)
    assert (region & body).sum() / (region | body).sum() > 0.7
    assert np.abs([*outline.min(axis=0) - (x, y), *outline.max(axis=0) - (x + width, y + height)]).max() < 8


def test_a_loose_box_round_a_real_rim_takes_no_clutter_along(footage):
    for clip in ("disc", "garbage-bin", "mark-cup", "mug", "square-bowl", "transparent-cup"):
        (video,) = (footage / "rigid" / clip).glob("video.*")
        image = cv2.VideoCapture(str(video)).read()[1]
        truth = outline_from_mask(cv2.imread(str(video.parent / "masks" / "00000.png"), cv2.IMREAD_GRAYSCALE))
        assert outline_error(outline_from_box(image, box_of(truth, 0.1)), truth) < 5, clip


def test_a_click_on_a_patterned_grey_object_leaves_out_its_soft_shadow():
    shadow = cv2.GaussianBlur(cv2.circle(np.zeros((480, 640)), (270, 275), 32, 90, cv2.FILLED), (0, 0), 12)
    image = (170 - shadow).astype(np.uint8)
    pattern = np.random.default_rng(0).integers(40, 130, (10, 10), np.uint8)
    image[190:300, 270:380] = cv2.resize(pattern, (110, 110), interpolation=cv2.INTER_NEAREST)
    square = np.array([(270, 190), (380, 190), (380, 300), (270, 300)]) - 0.5
    assert outline_error(outline_from_point(image, (325, 245)), square) < 1.5


def test_an_outline_is_doubted_only_if_it_hardly_stands_out():
    image, truth = first_frame("plain")
    clutter = cv2.blur(np.random.default_rng(0).integers(0, 255, image.shape, np.uint8), (7, 7))
    for gesture in (Gesture(box_of(truth)), Gesture(inside=[truth.mean(axis=0)])):
        assert not candidates(image, gesture)[0].doubt
        assert "hardly stands out" in candidates(clutter, gesture)[0].doubt


def test_untangling_keeps_every_point_and_leaves_no_crossing():
    points = np.random.default_rng(0).uniform(0, 100, (30, 2))
    outline = untangled(points)
    assert sorted(map(tuple, outline)) == sorted(map(tuple, points))
    # Only where no loop winds backward or twice does the shoelace formula give the area that is filled.
    filled = cv2.fillPoly(np.zeros((2000, 2000), np.uint8), [(20 * outline).astype(np.int32)], 1).sum() / 400
    assert area(outline) == pytest.approx(filled, rel=0.02)


def test_a_box_with_nothing_in_it_gives_its_ellipse():
    outline = outline_from_box(np.full((200, 300, 3), 90, np.uint8), (50, 60, 120, 80))
    assert area(outline) == pytest.approx(np.pi * 60 * 40, rel=0.05)
    assert (outline.min(axis=0) + outline.max(axis=0)) / 2 == pytest.approx((109.5, 99.5), abs=1)


def test_the_outline_does_not_depend_on_opencvs_random_generator():
    image, truth = first_frame("dancer")
    outlines = []
    for seed in (1, 2):
        cv2.setRNGSeed(seed)
        outlines.append(outline_from_box(image, box_of(truth)))
    assert np.array_equal(*outlines)


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ((10, 10, 0, 0), "0x0"),
        ((10, 10, -20, 30), "at least 4"),
        ((700, 10, 50, 50), "off the 640x480 image"),
        ((10, 10, np.nan, 30), "finite"),
        ((10, 10, 30), "four numbers"),
    ],
)
def test_a_bad_box_is_refused_with_the_reason(box, reason):
    with pytest.raises(ValueError, match=reason):
        outline_from_box(np.zeros((480, 640), np.uint8), box)


@pytest.mark.parametrize(("point", "reason"), [((-9, 5), "off the"), ((1,), "two numbers"), ((300, 200), "no object")])
def test_a_bad_click_is_refused_with_the_reason(point, reason):
    noise = np.random.default_rng(0).normal(100, 2, (480, 640, 3)).astype(np.uint8)
    with pytest.raises(ValueError, match=reason):
        outline_from_point(noise, point)


CLUTTER = first_frame("hand")[0]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(-30, 630), st.integers(-30, 470), st.integers(4, 700), st.integers(4, 500))
def test_any_box_gives_an_outline_that_is_centred_in_its_visible_part(x, y, width, height):
    low, high = np.maximum((x, y), 0), np.minimum((x + width, y + height), (640, 480))
    if (high - low).min() < 4:
        with pytest.raises(ValueError, match="off the"):
            outline_from_box(CLUTTER, (x, y, width, height))
        return
    outline = outline_from_box(CLUTTER, (x, y, width, height))
    assert (outline >= low - 1).all() and (outline <= high).all()
    shift = (outline.min(axis=0) + outline.max(axis=0) + 1 - low - high) / 2
    assert (np.abs(shift) <= 0.12 * (high - low) + 0.025 * (high - low).max() + 1.5).all()
