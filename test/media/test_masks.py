import cv2
import numpy as np
import pytest
from PIL import Image
from recordings import scene

from condensation_ros.media.masks import read_mask, read_mask_outline, read_mask_outlines

DISC = cv2.circle(np.zeros((60, 80), np.uint8), (30, 25), 15, 1, cv2.FILLED)
FORMS = {
    "0/1": DISC,
    "0/255": DISC * 255,
    "16-bit 0/1": DISC.astype(np.uint16),
    "16-bit": DISC.astype(np.uint16) * 65535,
    "dark blue": np.dstack([DISC * 3, DISC * 0, DISC * 0]),
    "red": np.dstack([DISC * 0, DISC * 0, DISC * 128]),
    "opaque alpha": np.dstack([DISC * 255] * 3 + [DISC * 0 + 255]),
    "black on transparent": np.dstack([DISC * 0] * 3 + [DISC * 255]),
    "black on white": 255 - DISC * 255,
    "two labels": DISC * np.where(np.arange(80) < 30, 1, 5).astype(np.uint8),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_png_gives_the_same_mask(tmp_path, form):
    cv2.imwrite(str(tmp_path / "mask.png"), FORMS[form])
    assert np.array_equal(read_mask(tmp_path / "mask.png"), DISC * 255)


@pytest.mark.parametrize("palette", [[0, 0, 0, 128, 0, 0], [68, 1, 84, 253, 231, 37]])
def test_a_palette_png_gives_the_same_mask(tmp_path, palette):
    image = Image.fromarray(DISC)
    image.putpalette(palette)
    image.save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), DISC * 255)


def test_jpeg_noise_is_not_taken_for_the_object(tmp_path):
    cv2.imwrite(str(tmp_path / "mask.jpg"), DISC * 255, [cv2.IMWRITE_JPEG_QUALITY, 70])
    assert np.array_equal(read_mask(tmp_path / "mask.jpg"), DISC * 255)


def test_an_object_on_most_of_the_border_is_not_taken_for_background(tmp_path):
    mask = np.full((60, 80), 255, np.uint8)
    mask[:10] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert np.array_equal(read_mask(tmp_path / "mask.png"), mask)


def test_the_outline_is_the_largest_regions(tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.circle(DISC.copy(), (70, 50), 4, 1, cv2.FILLED))
    radii = np.hypot(*(read_mask_outline(tmp_path / "mask.png") - [30, 25]).T)
    assert 14 <= radii.min() <= radii.max() <= 15.1


def test_a_blank_mask_and_one_of_another_size_are_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), DISC * 0)
    with pytest.raises(ValueError, match=r"mask\.png: the mask is blank"):
        read_mask_outline(tmp_path / "mask.png")
    with pytest.raises(ValueError, match="is 80x60, but the image is 640x480"):
        read_mask_outline(tmp_path / "mask.png", (640, 480))


@pytest.mark.parametrize("name", ["photo.png", "photo.jpg"])
@pytest.mark.parametrize("photo", [scene(0), scene(0)[..., 1], scene(0) // 4], ids=["colour", "grey", "dark"])
def test_a_photograph_is_refused(tmp_path, photo, name):
    cv2.imwrite(str(tmp_path / name), photo)
    with pytest.raises(ValueError, match="photograph"):
        read_mask(tmp_path / name)


@pytest.mark.parametrize(("first", "second"), [(1, 200), (1, 2), (128, 255)])
def test_each_label_has_its_own_outline(tmp_path, first, second):
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.circle(DISC * first, (65, 45), 9, second, cv2.FILLED))
    centres = [outline.mean(axis=0) for outline in read_mask_outlines(tmp_path / "mask.png")]
    assert np.allclose(centres, [(30, 25), (65, 45)], atol=0.5)
    with pytest.raises(ValueError, match="has 2 labels"):
        read_mask_outline(tmp_path / "mask.png")


def test_a_soft_edge_is_no_label(tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), cv2.GaussianBlur(DISC * 255, (0, 0), 2.5))
    assert np.hypot(*(read_mask_outline(tmp_path / "mask.png") - [30, 25]).T) == pytest.approx(14.5, abs=1)


@pytest.mark.parametrize("pole", [slice(28, 33), slice(36, 40)])
def test_pieces_on_either_side_of_a_pole_get_one_outline(tmp_path, pole):
    mask = DISC.copy()
    mask[:, pole] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    assert np.hypot(*(read_mask_outline(tmp_path / "mask.png") - [30, 25]).T) == pytest.approx(14.5, abs=1)


def test_large_pieces_far_apart_are_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), np.hstack([DISC, DISC]))
    with pytest.raises(ValueError, match="pieces 50 pixels apart"):
        read_mask_outline(tmp_path / "mask.png")
