import itertools

import numpy as np
import pytest

from condensation_ros.core.smoothing.two_pass import smoothed_weights


@pytest.mark.parametrize("pinned", list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("reach", [1.5, 2.5, 99])
def test_the_weights_are_those_of_counting_every_path(pinned, reach):
    rng, times = np.random.default_rng(0), np.array([0, 0, 1, 2, 2, 2, 3, 6, 7, 7.0])
    odds, links = rng.normal(size=10), rng.normal(size=(10, 10))
    expected, total = np.zeros(10), 0
    for picks in itertools.product(*([None, *np.flatnonzero(times == time)] for time in np.unique(times))):
        if not any(pin and picks[end] is None for pin, end in zip(pinned, (0, -1))):
            path = [each for each in picks if each is not None]
            steps = [links[a, b] for a, b in itertools.pairwise(path) if times[b] - times[a] <= reach]
            weight = np.exp(odds[path].sum() + sum(steps))
            expected[path] += weight
            total += weight
    assert smoothed_weights(times, odds, lambda a, b: links[a, b], reach, pinned) == pytest.approx(expected / total)
