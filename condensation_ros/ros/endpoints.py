"""Publishers and subscriptions, and the message classes for them."""

from __future__ import annotations

import array
import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import rclpy.subscription
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from .messages import Messages

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ModuleNotFoundError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks  # type: ignore[no-redef]


class Types(dict[str, Any]):
    """Message classes by name, such as std_msgs/msg/Header. A package is imported when it is first asked for."""

    def __missing__(self, name: str) -> Any:
        package, _, kind = name.split("/")
        try:
            self[name] = getattr(importlib.import_module(f"{package}.msg"), kind)
        except ModuleNotFoundError:
            wanted = f"ros-$ROS_DISTRO-{package.replace('_', '-')}"
            raise ValueError(f"{package} is not installed; on Ubuntu: sudo apt install {wanted}") from None
        return self[name]


def as_array(values: np.ndarray) -> array.array:
    """Given anything else for an array field, rclpy checks each element in Python."""
    packed = array.array(values.dtype.char)
    packed.frombytes(np.ascontiguousarray(values).view(np.uint8).data)
    return packed


TYPES = Types()
MESSAGES = Messages(TYPES, as_array)


def advertise(node: Any, kind: str, topic: str, depth: int = 30, latch: bool = False) -> Any:
    """Return a reliable publisher. It has no event handlers, which the executor would poll before every frame."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    qos = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL if latch else DurabilityPolicy.VOLATILE)
    return node.create_publisher(TYPES[kind], topic, qos, event_callbacks=events)


class _NeverExecuted(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class MatchedSubscription:
    """A subscription that follows its publishers' QoS.

    A best-effort subscriber loses large messages, and a reliable one hears nothing from a best-effort publisher.
    `callback` gets each message and what the middleware knows of it. With none, the messages wait for `take`.
    """

    def __init__(
        self, node: Any, callback: Callable[[Any, dict], None] | None, depth: int, latch: bool = False
    ) -> None:
        self.topic = self.kind = ""
        self.reliable = True
        self.publishers = 0
        self._node = node
        self._callback = callback
        self._depth = depth
        self._latch = latch
        self._chosen: tuple[Any, ...] = ()
        self._subscription: Any = None

    def match(self, kind: str, topic: str, reliability: str = "auto") -> bool:
        """Subscribe, or subscribe anew if the publishers call for it. Return whether anything changed."""
        offers = [
            each.qos_profile for each in self._node.get_publishers_info_by_topic(topic) if each.topic_type == kind
        ]
        self.publishers = len(offers)
        if reliability != "auto":
            self.reliable = reliability == "reliable"
        elif offers:
            self.reliable = all(each.reliability != ReliabilityPolicy.BEST_EFFORT for each in offers)
        latched = self._latch and {each.durability for each in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if (chosen := (kind, topic, self.reliable, latched)) == self._chosen:
            return False
        self.close()
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if self.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        callback: Any = self._callback or (lambda message, info: None)
        with_info = hasattr(rclpy.subscription.Subscription, "CallbackType")  # Humble gives the message alone.
        self._subscription = self._node.create_subscription(
            TYPES[kind],
            topic,
            callback if with_info else lambda message: callback(message, {}),
            qos,
            callback_group=None if self._callback else _NeverExecuted(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self._chosen, self.topic = chosen, topic
        return True

    def match_first(self, options: Sequence[tuple[str, str]], reliability: str = "auto") -> bool:
        """Match the first type and topic that has a publisher, or else the first of all."""
        offered = (
            (kind, topic)
            for kind, topic in options
            if any(each.topic_type == kind for each in self._node.get_publishers_info_by_topic(topic))
        )
        self.kind, topic = next(offered, options[0])
        return self.match(self.kind, topic, reliability)

    def close(self) -> None:
        """Unsubscribe, until the next `match`."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._chosen = None, ()

    def take(self) -> Iterator[tuple[Any, dict]]:
        """Give the messages that are waiting, oldest first, and no more than the queue holds."""
        handle = self._subscription.handle
        for _ in range(self._depth):
            with handle:
                taken = handle.take_message(self._subscription.msg_type, False)
            if not taken:
                return
            yield taken
