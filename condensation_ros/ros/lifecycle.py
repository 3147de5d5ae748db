"""ROS's managed states, for a node that is either working or idle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.lifecycle import ManagedEntity, TransitionCallbackReturn

from .refusals import attempt


class Lifecycle(ManagedEntity):
    """Calls `start` as a LifecycleNode becomes active, and `stop` as it leaves that state, by whichever transition."""

    def __init__(self, node: Any, start: Callable[[], str], stop: Callable[[], str]) -> None:
        self.active = False
        self._log = node.get_logger()
        self._start, self._stop = start, stop
        node.add_managed_entity(self)
        # rclpy raises through the executor at a transition that the state does not have, such as a second configure.
        (service,) = (each for each in node.services if each.srv_type is ChangeState)
        self._change_state, service.callback = service.callback, self._guarded

    def on_activate(self, state: Any) -> Any:
        self.active = True
        return self._run("activate", self._start)

    def on_deactivate(self, state: Any = None) -> Any:
        was_active, self.active = self.active, False
        return self._run("deactivate", self._stop) if was_active else TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_deactivate

    def _run(self, name: str, act: Callable[[], str]) -> Any:
        return TransitionCallbackReturn.ERROR if attempt(self._log, name, act) else TransitionCallbackReturn.SUCCESS

    def _guarded(self, request: Any, response: Any) -> Any:
        try:
            return self._change_state(request, response)
        except Exception as error:
            self._log.warning(f"Transition {request.transition.id} was refused, as this state has none such: {error}")
            response.success = False
            return response
