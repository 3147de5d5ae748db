import numpy as np
import pytest
from recordings import scene, true_outline

from condensation_ros.core import Target
from condensation_ros.core.filter.particles import Particles
from condensation_ros.core.frame import Frame
from condensation_ros.core.measure.window import Window, layout
from condensation_ros.core.picture import as_picture
from condensation_ros.core.shape.space import ShapeSpace


class Round:
    """A prior of a few pixels round one state."""

    def __init__(self, state):
        self.state, self.rng = state, np.random.default_rng(0)
        self.spread = np.array([4, 4, 0.05, 0.03, 0.03, 0.03])

    def sample(self, proposals):
        states = self.state + 2 * self.spread * self.rng.standard_normal((200, 6))
        return Particles(np.hstack([states, 0 * states]), np.zeros(200), np.zeros(200, int))


@pytest.fixture
def window():
    """Give windows on images, for the first kite, expected a `shift` from where it was taught."""
    space = ShapeSpace(Target(true_outline(0)), "affine", 64)
    shape, taught = space.shape(), np.r_[space.centre.real, space.centre.imag, 0, 0, 0, 0]

    def made(image=None, shift=(0, 0)):
        state = taught + np.r_[shift, 0, 0, 0, 0]
        frame = Frame(as_picture(scene(0) if image is None else image))
        return Window(frame, shape, state, layout(shape, taught), prior=Round(state))

    return made
