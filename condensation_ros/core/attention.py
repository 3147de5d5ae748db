"""How closely each frame is examined, and when it is learned from: no more than it needs, and evenly over frames."""

from __future__ import annotations

from .belief import Belief
from .dynamics import Step
from .modes import Hypothesis, Place
from .observer import Observation, Observer
from .picture import Picture
from .softness import Softness

STEADY, CALM = 0.8, 2.5  # With more confidence, and less surprise in samples, a glance is tried,
DROP, SHAKEN = 0.2, 4.5  # and it stands unless it loses this much confidence, or brings this much surprise.
WILD = 8.0  # With more surprise, as on the first frame, a target that may be soft needs the flow.
PROBATION = (1, 2, 4, 7, 12, 20)  # Frames after a find, in which it is aligned anew: one side may be wrong.
LATELY = 4  # Frames. A target that is unseen for longer is neither tried as a soft one nor taken to be passing.
STUDY, LESSON = 0.16, 0.12  # While steady, seconds between two studies of the texture and two lessons for the cues.
OVERDUE = 0.33  # Seconds for which a rigid target's lesson waits for a frame that needs no look.


class Attention:
    def __init__(self, observer: Observer) -> None:
        self._observer, self._appearance, self._softness = observer, observer.appearance, Softness(observer)
        self._since_outline = self._since_texture = 0.0  # seconds since each was learned
        self._brisk = False

    def enter(self, interval: float) -> None:
        """Go on to a frame that is `interval` seconds later."""
        self._since_outline += interval
        self._since_texture += interval
        # A crisp outline in a quick camera is held by its normals alone, and there are other frames to learn from.
        self._brisk = self._appearance.crisp and interval < LESSON

    def observe(self, hypothesis: Hypothesis, picture: Picture, step: Step, count: int, leads: bool) -> Observation:
        """Glance with `count` particles where that is enough, and otherwise look. Only a leader may go soft."""
        observer, appearance = self._observer, self._appearance
        sure, due = hypothesis.confidence >= STEADY and appearance.crisp, self._since_texture >= STUDY
        calm = sure and hypothesis.surprise < CALM and not hypothesis.belief.region and observer.config.measure.refine

        def look(belief: Belief) -> Observation:
            foreseen = self._softness.is_proven or (sure and hypothesis.surprise < WILD)
            if foreseen and self._brisk and not belief.region:
                return observer.look(belief, picture, step, count, before=None, study=not sure or (due and not calm))
            return observer.look(belief, picture, step, count, before=hypothesis.sighting)

        found = observer.glance(hypothesis.belief, picture, step, count) if calm else None
        if not found or found.surprise > SHAKEN or found.confidence < hypothesis.confidence - DROP:
            found = look(hypothesis.belief)
        elif due:
            found = observer.study(found, picture)
        if hypothesis.age in PROBATION and found.evidence.reading:
            found = observer.reconsidered(found, appearance.taught, picture)
        if not (leads and appearance.palette):
            return found
        return self._softness.review(hypothesis.belief, found, picture, hypothesis.misses <= LATELY, look)

    def learn(self, seen: Hypothesis, found: Observation, picture: Picture) -> None:
        """Adapt the appearance to a hypothesis that was seen, as far as that is due, and reshape the hypothesis."""
        appearance = self._appearance
        if studied := found.sighting and (found.evidence.response or not appearance.texture):
            appearance.learn_texture(seen.belief, found.evidence, self._since_texture)
            self._since_texture = 0.0
        wait = OVERDUE if found.looked and self._brisk and self._softness.is_proven else STUDY if studied else LESSON
        if seen.belief.region or self._since_outline >= wait:
            seen.place = Place(appearance.learn_outline(picture, seen.belief, found.evidence, self._since_outline))
            self._since_outline = 0.0
