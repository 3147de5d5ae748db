import numpy as np
import pytest

from condensation_ros.media.levels import PATIENCE, Exposure

RAMP = np.tile(np.linspace(0, 1, 80), (60, 1))


def band(low, high):
    return (low + RAMP * (high - low)).astype(np.uint16)


@pytest.mark.parametrize("scene", [band(29315, 30815), band(0, 1023)], ids=["thermal", "10 bits"])
@pytest.mark.parametrize("upset", ["patch", "flash", "shutter"])
def test_a_passing_upset_leaves_the_levels_as_they_were(scene, upset):
    exposure = Exposure()
    before = exposure.levels(scene)
    patched = np.where(RAMP > 0.8, 60000, scene).astype(np.uint16)
    for _ in range(5):
        exposure.levels({"patch": patched, "flash": band(40000, 65000), "shutter": band(31900, 31905)}[upset])
    assert exposure.levels(scene) == before


def test_a_band_that_drifts_is_followed_and_seldom_changes():
    exposure = Exposure()
    chosen = [exposure.levels(band(29000 + shift, 30500 + shift)) for shift in range(0, 3000, 5)]
    assert len(set(chosen)) < len(chosen) / PATIENCE / 2
    assert np.ptp(chosen[-1].apply(band(32000, 33500))) > 120


def test_what_is_colder_than_the_band_is_black():
    assert Exposure().levels(band(29315, 30815)).apply(band(100, 20000)).max() == 0
