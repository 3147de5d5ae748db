import cv2
import numpy as np
import pytest
from PIL import Image

from condensation_ros.media.masks import read_mask, read_mask_outline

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
