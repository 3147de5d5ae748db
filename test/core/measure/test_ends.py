import cv2
import numpy as np
import pytest

from condensation_ros.core import Status, Tracker
from condensation_ros.core.shape.geometry import filled, outline_error
from condensation_ros.media.scenes.textures import mottle

SIZE = (400, 300)
WALL = 120 + 22 * np.dstack([mottle(np.random.default_rng(seed), SIZE, 14) for seed in range(3)])
GRAIN = mottle(np.random.default_rng(3), (600, 600), 14)


def view(extent, shift, grain):
    """Return an image of an upright rectangle that is shifted from the middle, and its outline."""
    outline = np.divide(SIZE, 2) + shift + np.multiply(extent, [[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    cover = cv2.resize(filled(2 * outline + 0.5, (600, 800)), SIZE, interpolation=cv2.INTER_AREA)[..., None]
    pattern = cv2.warpAffine(GRAIN, np.column_stack([np.eye(2), shift - 100]), SIZE)[..., None]
    image = WALL + cover * ((40, 70, 200) + grain * pattern - WALL)
    return image.clip(0, 255).astype(np.uint8), outline


@pytest.mark.parametrize(
    ("extent", "sway", "grain"),
    [((200, 3), (70, 40), 0), ((80, 480), (70, 0), 0), ((80, 480), (50, 35), 25)],
    ids=["a bar", "a plain post that is taller than the image", "a patterned post that moves along itself"],
)
def test_a_thin_body_neither_slides_nor_stretches(extent, sway, grain):
    tracker, errors = Tracker(), []
    tracker.add(*view(extent, np.zeros(2), grain))
    for index in range(1, 60):
        image, outline = view(extent, sway * np.sin(index / np.array([14, 17])), grain)
        (estimate,) = tracker.update(image, index / 30)
        if estimate.status is Status.TRACKING:
            errors.append(outline_error(estimate.outline, outline))
    assert len(errors) > 45 and max(errors) < 3
