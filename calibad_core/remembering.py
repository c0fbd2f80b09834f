"""Every frame of a drag asks about the same few sets of points: the rows, the nodes and the map."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from calibad_core.arrays import Array
from calibad_core.steps import Step, Value

SETS_OF_POINTS = 8


class RemembersPoints:
    """Keeps one answer for each of the latest sets of points, for as long as its owner lives."""

    #: A larger set is not remembered. This holds a preview's map, but not an exact fit's.
    most_remembered_points: ClassVar[int] = 5000

    def remembered(self, Z: Array, compute: Callable[[], Value]) -> Value:
        if len(Z) > self.most_remembered_points:
            return compute()
        step: Step[Value] = self._step_for(Z.tobytes("F"), Z.shape)
        return step.get(None, compute)

    @cached_property
    def _step_for(self) -> Callable[..., Step[Any]]:
        return lru_cache(SETS_OF_POINTS)(lambda *_: Step())

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the answers out."""
        return {name: value for name, value in vars(self).items() if name != "_step_for"}
