from condensation_ros.core.status import CLAIMED, GLIMPSED, KEPT, Claim, Status


def statuses(confidences, first=Status.TRACKING, present=True):
    claim, letters = Claim(first), ""
    for confidence in confidences:
        claim = claim.after(confidence, present, 0.3, 1.0)
        letters += claim.status.name[0]
    return letters


def test_an_unseen_target_coasts_is_lost_and_is_claimed_again():
    assert statuses([0, 0, 0, 0, GLIMPSED, 1, 0]) == "CCCLLTC"


def test_it_takes_more_to_start_a_claim_than_to_keep_one():
    assert statuses([KEPT, KEPT - 0.01, KEPT, CLAIMED]) == "TCCT"


def test_a_glimpsed_target_coasts_for_longer():
    assert statuses([GLIMPSED] * 12) == "C" * 10 + "LL"


def test_a_target_that_has_left_the_image_is_lost_at_once():
    assert statuses([0], present=False) == "L"
