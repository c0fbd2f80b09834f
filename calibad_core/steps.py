"""Work that is kept for the next frame: a step is done again only when its inputs change."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, Generic, TypeVar

from calibad_core.errors import CalibadError

Value = TypeVar("Value")


@dataclass
class Step(Generic[Value]):
    """The latest value of one piece of work, or its error, with the inputs that gave it."""

    _latest: tuple[object, Value | CalibadError] | None = None
    #: Sessions that share a result all ask at once. One does the work, and the others wait for it.
    _working: RLock = field(default_factory=RLock, repr=False, compare=False)

    def get(self, inputs: object, compute: Callable[[], Value]) -> Value:
        """``inputs`` is whatever the value depends on that may differ in a later call."""
        with self._working:
            latest = self._latest
            if latest is None or latest[0] != inputs:
                try:
                    latest = inputs, compute()
                except CalibadError as error:
                    latest = inputs, error
                self._latest = latest
        value = latest[1]
        if isinstance(value, CalibadError):
            raise value.with_traceback(None)
        return value

    def __reduce__(self) -> tuple[type, tuple[object]]:
        """A copy or a pickle gets a lock of its own."""
        return Step, (self._latest,)

    def put(self, inputs: object, value: Value) -> None:
        """Keep a value that was made elsewhere."""
        self._latest = inputs, value

    def has_run(self, inputs: object) -> bool:
        return self._latest is not None and self._latest[0] == inputs

    @property
    def last(self) -> Value | None:
        """Whatever its inputs were."""
        if self._latest is None or isinstance(self._latest[1], CalibadError):
            return None
        return self._latest[1]


@dataclass(eq=False)
class Steps:
    """A `Step` for each name, for an object that cannot know what will be worked out from it."""

    _named: dict[str, Step[Any]] = field(default_factory=lambda: defaultdict(Step), repr=False)

    def run(self, name: str, compute: Callable[[], Value], inputs: object = None) -> Value:
        step: Step[Value] = self._named[name]
        return step.get(inputs, compute)

    def has_run(self, name: str, inputs: object = None) -> bool:
        return self._named[name].has_run(inputs)
