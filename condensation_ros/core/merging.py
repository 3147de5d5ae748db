"""When two candidates are on one object, and which of them then goes on."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from .association import RIVAL_MASS, Candidate
from .shape.place import TOUCHING

MERGING, SENIORITY = 0.7, 5.0  # Half-widths within which two are one; log odds by which the younger must be better.
TRIAL, HISTORY = 0.2, 0.5  # Seconds before an outline within another is judged; what their masses then count for.


def merged(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Two on one object are one, unless they have been seen apart: then one hides the other."""
    kept = list(candidates)
    shown = sorted((each for each in kept if each.hypothesis.shows), key=lambda each: -each.hypothesis.merit)
    for better, worse in itertools.combinations(shown, 2):
        small, large = sorted((better.place, worse.place), key=lambda each: each.radius)
        if large.distances(small.state) > TOUCHING:
            better.others[worse.name] = worse.others[better.name] = 0.0
        elif not _two(better, worse) and better in kept and worse in kept and (heir := _heir(better, worse)):
            gone = worse if heir is better else better
            # To find an object twice is no more evidence than to find it once.
            finds = [each for each in (heir, gone) if each.found and not each.claimed]
            again = len(finds) > 1 or any(each.age == 0 for each in finds)
            heir.mass = max(heir.mass, gone.mass) if again else heir.mass + gone.mass
            heir.others, heir.peer = heir.others | gone.others, heir.peer or gone.peer
            heir.age, heir.plain = max(heir.age, gone.age), max(heir.plain, gone.plain)
            heir.sightings = max(heir.sightings, gone.sightings)
            kept.remove(gone)
    return kept


def _two(one: Candidate, other: Candidate) -> bool:
    """Tell whether they have been seen apart. Two parts of one object may be, until both lie on it and move as one."""
    together = one.fits and other.fits and not one.hypothesis.passes(other.hypothesis, 0.0)
    return other.name in one.others and not (together and one.place.coincides(other.place, exactly=True))


def _heir(better: Candidate, worse: Candidate) -> Candidate | None:
    """Return the one that goes on, if two are on one object. The `better` explains the image better."""
    small, large = sorted((better, worse), key=lambda each: each.place.radius)
    apart = better.place.apart(worse.place)
    if apart == math.inf:  # The smaller is on a part of the object, or else the larger has spilled.
        if not large.place.covers(small.place.state):
            return None
        if large.fits:
            return large
        if min(small.age, large.age) <= TRIAL:
            return None
        return max(small, large, key=lambda each: each.likeness + HISTORY * math.log(each.mass + RIVAL_MASS))
    if apart >= (1 if large.fits else MERGING):
        return None
    senior = worse.age > better.age and worse.hypothesis.merit > better.hypothesis.merit - SENIORITY
    return worse if senior and not better.place.exact else better
