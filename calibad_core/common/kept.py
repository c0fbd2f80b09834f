"""Work that is kept for the next frame of a drag, and done again only when its inputs change.

Sessions are threads, and some share a result. When several ask for one value at once, one of them
does the work and the others wait for it. Work on any other object goes on meanwhile.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from threading import RLock
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, Self, TypeVar, overload
from weakref import WeakValueDictionary

from calibad_core.common.arrays import Array
from calibad_core.common.errors import CalibadError

Value = TypeVar("Value")
Subject = TypeVar("Subject")
Inputs = ParamSpec("Inputs")
Work = Callable[Concatenate[Subject, Inputs], Value]

SETS_OF_POINTS = 8
#: This holds a preview's map, but not an exact fit's.
PREVIEW_POINTS = 5000


@dataclass
class Step(Generic[Value]):
    """The latest value of one piece of work, or its error, with the inputs that gave it."""

    _latest: tuple[object, Value | CalibadError] | None = None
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


class _Steps(dict[object, Step[Any]]):
    """An owner's step for each function. A copy or a pickle of the owner starts without them."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Steps, ()


def kept_on(
    owner_of: Callable[[Any], object],
) -> Callable[[Work[Subject, Inputs, Value]], Work[Subject, Inputs, Value]]:
    """`kept`, for a value that follows from only a part of the first argument."""

    def decorate(work: Work[Subject, Inputs, Value]) -> Work[Subject, Inputs, Value]:
        @wraps(work)
        def latest(subject: Subject, /, *args: Inputs.args, **named: Inputs.kwargs) -> Value:
            steps = vars(owner_of(subject)).setdefault("_kept", _Steps())
            step: Step[Value] = steps.get(latest) or steps.setdefault(latest, Step())
            return step.get((args, named), lambda: work(subject, *args, **named))

        return latest

    return decorate


def kept(work: Work[Subject, Inputs, Value]) -> Work[Subject, Inputs, Value]:
    """Keeps a function's latest value on its first argument, while the others stay equal."""
    return kept_on(lambda subject: subject)(work)


class kept_property(Generic[Value]):
    """As `cached_property`, which before Python 3.12 makes all instances wait for any one."""

    def __init__(self, work: Callable[[Any], Value]) -> None:
        self._work, self.__doc__ = work, work.__doc__
        self._working: WeakValueDictionary[int, RLock] = WeakValueDictionary()

    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    @overload
    def __get__(self, owner: object, kind: type) -> Value: ...
    def __get__(self, owner: object, kind: type) -> Self | Value:
        if owner is None:
            return self
        name = self._work.__name__
        with self._working.setdefault(id(owner), RLock()):
            if name not in vars(owner):
                vars(owner)[name] = self._work(owner)
            return vars(owner)[name]


class AnswersAtPoints:
    """The answers at the latest so many sets of points.

    Every frame of a drag asks about the same few sets: the rows, the nodes and the map.
    """

    def __init__(self, sets: int, most_points: int) -> None:
        self._step_for: Callable[..., Step[Any]] = lru_cache(sets)(lambda *_: Step())
        self._most_points = most_points

    def get(self, Z: Array, compute: Callable[[], Value], asker: Hashable = None) -> Value:
        if len(Z) > self._most_points:
            return compute()
        step: Step[Value] = self._step_for(asker, hash(Z.tobytes("F")), Z.shape)
        return step.get(None, compute)


class RemembersPoints:
    """Keeps its own answers, for as long as it lives."""

    #: A larger set is not remembered.
    most_remembered_points: ClassVar[int] = PREVIEW_POINTS

    def remembered(self, Z: Array, compute: Callable[[], Value]) -> Value:
        return self._answers.get(Z, compute)

    @kept_property
    def _answers(self) -> AnswersAtPoints:
        return AnswersAtPoints(SETS_OF_POINTS, self.most_remembered_points)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the answers out."""
        return {name: value for name, value in vars(self).items() if name != "_answers"}
