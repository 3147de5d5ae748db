"""No request may end the node: whatever goes wrong in one becomes its answer."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any


def attempt(log: Any, name: str, act: Callable[[], str]) -> str:
    """Run a request, and log what it returns. Return why it failed, or nothing if it did not."""
    try:
        log.info(act())
    except (ValueError, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error) or "bad input"  # An OSError's text names other paths.
        log.warning(f"{name} was refused: {reason}")
        return reason
    except Exception as error:
        log.error(f"{name} failed:\n{traceback.format_exc()}")
        return f"the node failed with {type(error).__name__}; its log has the details"
    return ""
