"""Work that is kept for the next frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")


@dataclass(eq=False)
class Steps:
    """The latest value of each named step. A step is done again only when its inputs change."""

    _latest: dict[str, tuple[Any, Any]] = field(default_factory=dict, repr=False)

    def run(self, name: str, compute: Callable[[], Value], inputs: Any = None) -> Value:
        """``inputs`` is whatever the value depends on that may differ in a later call."""
        latest = self._latest.get(name)
        if latest is None or latest[0] != inputs:
            latest = self._latest[name] = inputs, compute()
        value: Value = latest[1]
        return value

    def has_run(self, name: str, inputs: Any = None) -> bool:
        return name in self._latest and self._latest[name][0] == inputs
