"""Footage of an object that neither colour nor edges can outline."""

import cv2
import numpy as np

from condensation_ros.core import Config, Tracker


def star(index):
    """An image in which a rough star waves its arms over a smooth background of the same greys, and its outline."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
    points = (42 + 14 * np.sin(3 * angles + index / 3)) * np.exp(1j * angles) + complex(90 + index, 120)
    outline = np.column_stack([points.real, points.imag])
    smooth, rough = (
        cv2.resize(np.random.default_rng(seed).integers(40, 200, size, np.uint8), (320, 240))
        for seed, size in ((0, (6, 8)), (index + 1, (100, 130)))
    )
    return np.where(cv2.fillPoly(np.zeros_like(smooth), [outline.round().astype(np.int32)], 1), rough, smooth), outline


def follow_star(features):
    tracker = Tracker(Config(seed=0), features=features)
    tracker.add(*star(0))
    return [tracker.update(star(index)[0], index / 30)[0] for index in range(1, 31)]
