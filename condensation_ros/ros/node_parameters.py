"""A Group of parameters as a node's ROS parameters: declared with their descriptions, and checked on every change."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult

from ..core.parameters import GroupT, Parameter, describe, flatten, updated


class NodeParameters(Generic[GroupT]):
    """`values` holds the present settings. `apply` is given each change, and may refuse it with a ValueError."""

    def __init__(self, node: Any, defaults: GroupT, is_ours: Callable[[str], bool]) -> None:
        self.apply: Callable[[GroupT], None] = lambda values: None
        self._specs = describe(type(defaults))
        # Only the overrides show a misspelt key. Having rclpy declare them all would fail on an empty list.
        given = {name: each.value for name, each in node._parameter_overrides.items() if is_ours(name)}
        # ROS gives an empty list as no value.
        self.values = updated(defaults, {name: () if value is None else value for name, value in given.items()})
        declared = [
            (name, list(value) if isinstance(value, tuple) else value, _descriptor(self._specs[name]))
            for name, value in flatten(self.values).items()
        ]
        node.declare_parameters("", declared, ignore_override=True)
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Any]) -> Any:
        try:
            values = updated(self.values, {each.name: each.value for each in parameters if each.name in self._specs})
            self.apply(values)
        except Exception as error:  # No request may end the node.
            return SetParametersResult(successful=False, reason=str(error))
        self.values = values
        return SetParametersResult(successful=True)


def _descriptor(spec: Parameter) -> Any:
    # With dynamic typing ROS lets 2 through for 2.0; the parameter's own check still refuses text.
    descriptor = ParameterDescriptor(
        description=spec.description + (f" [{spec.unit}]" if spec.unit else ""),
        additional_constraints="One of: " + ", ".join(spec.choices) if spec.choices else "",
        read_only=not spec.live,
        dynamic_typing=True,
    )
    if spec.low is not None and spec.high is not None:
        if spec.kind is int:
            descriptor.integer_range = [IntegerRange(from_value=int(spec.low), to_value=int(spec.high))]
        elif spec.kind is float:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(spec.low), to_value=float(spec.high))
            ]
    return descriptor
