import math

from condensation_ros.ros.pacing import SHARE, Pacing

PERIOD = 1 / 30


def drawn(costs):
    """Return which frames get a picture, where a picture that outlasts the period makes the node skip frames."""
    pacing, period, chosen = Pacing(), PERIOD, []
    for cost in costs:
        pacing.next_frame(period)
        chosen.append(pacing.due)
        period = PERIOD * math.ceil(cost / PERIOD) if pacing.due else PERIOD
        if pacing.due:
            pacing.spent(cost)
    return chosen


def test_pictures_that_fit_between_frames_are_all_drawn_despite_a_slow_one():
    assert all(drawn([0.2] + [0.01] * 20 + [0.2] + [0.01] * 20))


def test_dear_pictures_get_their_share_even_though_they_stretch_the_period():
    chosen = drawn([0.09] * 600)[100:]
    share = 0.09 * sum(chosen) / (PERIOD * (len(chosen) + 2 * sum(chosen)))
    assert 0.8 * SHARE < share < 1.1 * SHARE


def test_every_frame_is_drawn_again_once_pictures_are_cheap():
    assert all(drawn([0.09] * 50 + [0.005] * 100)[-30:])
