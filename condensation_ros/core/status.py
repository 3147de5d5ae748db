"""Whether a target is claimed. The filter follows its best explanation whatever the status is.

TRACKING  -- confidence falls under KEPT -->  COASTING  -- unseen for `coast` seconds, or off the image -->  LOST
TRACKING  <-- confidence reaches CLAIMED ---  COASTING or LOST
"""

from __future__ import annotations

import enum
from dataclasses import dataclass

CLAIMED, KEPT = 0.76, 0.7  # Confidence that starts TRACKING, and that keeps it.
GLIMPSED, GLIMPSE_TIME = 0.4, 0.33  # With this confidence, the time to LOST passes only this much as fast.


class Status(enum.IntEnum):
    LOST = 0  # searching the whole image
    TRACKING = 1  # seen in this frame, and known to be the target
    COASTING = 2  # unseen and predicted, or seen but in doubt


@dataclass(frozen=True)
class Claim:
    status: Status
    unseen: float = 0.0  # seconds

    def after(self, confidence: float, present: bool, interval: float, coast: float) -> Claim:
        """Return the claim `interval` seconds later. The target is `present` if it is expected on the image."""
        if confidence >= (KEPT if self.status is Status.TRACKING else CLAIMED):
            return Claim(Status.TRACKING)
        unseen = self.unseen + interval * (GLIMPSE_TIME if confidence >= GLIMPSED else 1)
        lost = self.status is Status.LOST or unseen > coast or not present
        return Claim(Status.LOST if lost else Status.COASTING, unseen)
