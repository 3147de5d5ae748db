"""Generated scenes with exact truth, for demos, tests and benchmarks."""

from collections.abc import Callable

from .figures import dancer, people
from .hand import hand
from .leaf import leaf
from .scene import Scene
from .tokens import ball, crossing, occlusion, plain, triplets

__all__ = ["NAMES", "Scene", "make_scene"]

_BUILDERS: dict[str, Callable[[int], Scene]] = {
    build.__name__: build for build in (leaf, dancer, hand, people, plain, triplets, occlusion, crossing, ball)
}
NAMES = tuple(_BUILDERS)


def make_scene(name: str, seed: int = 0) -> Scene:
    """Return the named scene. The seed picks its clutter, motion and noise."""
    if name not in _BUILDERS:
        raise ValueError(f"there is no scene '{name}'; choose from {', '.join(NAMES)}")
    return _BUILDERS[name](seed)
