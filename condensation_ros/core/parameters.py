"""Settings as frozen dataclasses: each is defined once, with its unit, range and description.

Validation, ROS declarations and the reference table all come from these definitions.
"""

from __future__ import annotations

import dataclasses
import difflib
import math
import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

GroupT = TypeVar("GroupT", bound="Group")


@dataclasses.dataclass(frozen=True)
class Parameter:
    """One setting. Its type is that of its default; a tuple stands for a list of numbers or of names."""

    default: Any
    description: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    live: bool = True
    item: type = float

    @property
    def kind(self) -> type:
        return type(self.default)

    def checked(self, name: str, value: Any) -> Any:
        """Return the value in this parameter's type, or raise a ValueError that names the key."""
        if self.kind is not tuple:
            return self._scalar(name, value, self.kind)
        if isinstance(value, (str, bytes, Mapping)) or not hasattr(value, "__iter__"):
            raise ValueError(f"{name} must be a list, not {value!r}")
        return tuple(self._scalar(name, each, self.item) for each in value)

    def _scalar(self, name: str, value: Any, kind: type) -> Any:
        if kind in (bool, str):
            if not isinstance(value, kind):
                raise ValueError(f"{name} must be {'true or false' if kind is bool else 'text'}, not {value!r}")
            if self.choices and value not in self.choices:
                raise ValueError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
            return value
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (is_number and low <= value <= high and abs(value) < 1e300 and (kind is float or value == int(value))):
            limits = "" if self.low is None and self.high is None else f" from {low:.10g} to {high:.10g}"
            wanted = f"a {'whole' if kind is int else 'finite'} number{limits} {self.unit}".rstrip()
            raise ValueError(f"{name} must be {wanted}, not {value!r}")
        return kind(value)


def parameter(
    default: Any,
    description: str,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
    live: bool = True,
    item: type = float,
) -> Any:
    """Declare a field of a Group. `item` is the type of a list's entries."""
    spec = Parameter(default, description, unit, low, high, choices, live, item)
    return dataclasses.field(default=default, metadata={"parameter": spec})


@dataclasses.dataclass(frozen=True)
class Group:
    """Base of a frozen dataclass whose fields are parameters, or other groups given as defaults."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if spec := field.metadata.get("parameter"):
                object.__setattr__(self, field.name, spec.checked(field.name, getattr(self, field.name)))


def describe(cls: type[Group]) -> dict[str, Parameter]:
    """Return every parameter of a group, by dotted name."""
    found: dict[str, Parameter] = {}
    defaults = cls()
    for field in dataclasses.fields(cls):
        if spec := field.metadata.get("parameter"):
            found[field.name] = spec
        else:
            inner = describe(type(getattr(defaults, field.name)))
            found.update({f"{field.name}.{name}": spec for name, spec in inner.items()})
    return found


def flatten(group: Group) -> dict[str, Any]:
    """Return every value of a group, by dotted name."""
    found: dict[str, Any] = {}
    for field in dataclasses.fields(group):
        value = getattr(group, field.name)
        if isinstance(value, Group):
            found.update({f"{field.name}.{name}": inner for name, inner in flatten(value).items()})
        else:
            found[field.name] = value
    return found


def updated(group: GroupT, changes: Mapping[str, Any]) -> GroupT:
    """Return a copy with some dotted names changed. Unknown names and bad values raise ValueError."""
    known = describe(type(group))
    for name in changes:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise ValueError(f"unknown parameter {name}; the nearest is {nearest}")
    return _replaced(group, {name: known[name].checked(name, value) for name, value in changes.items()})


def _replaced(group: GroupT, changes: Mapping[str, Any]) -> GroupT:
    own = {name: value for name, value in changes.items() if "." not in name}
    for head in {name.partition(".")[0] for name in changes if "." in name}:
        inner = {name.partition(".")[2]: value for name, value in changes.items() if name.startswith(head + ".")}
        own[head] = _replaced(getattr(group, head), inner)
    return dataclasses.replace(group, **own)
