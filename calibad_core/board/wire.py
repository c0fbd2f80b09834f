"""Frames as bytes: the length of a JSON header, the header, and then the arrays.

The header is {"tree": …, "arrays": [[name, shape], …]}, with {"array": name} in the tree in place
of each array. A name is a digest of the content, so equal arrays travel once, and the browser can
tell from the tree alone that a panel has not changed.
"""

import hashlib
from typing import Any

import numpy as np
from pydantic_core import to_json

from calibad_core.common.arrays import Array

_ALIGNMENT = 8  # The browser reads the arrays in place.


def pack(value: Any, held: set[str] | None = None, single: bool = False) -> bytes:
    """The value as bytes for the browser, less the arrays that it already holds.

    Arrays named in `held` are left out, and `held` becomes the names that this value uses.

    `single` rounds coordinates to single precision, which halves their compressed size.
    """
    names: dict[int, str] = {}
    arrays: dict[str, Array] = {}

    def refer(node: Array | np.generic) -> Any:
        if isinstance(node, np.generic):
            return node.item()
        if id(node) not in names:
            array = _as_floats(node)
            if single:
                array = array.astype("<f4").astype(array.dtype)
            digest = hashlib.sha256(array.data).hexdigest()[:16]
            names[id(node)] = name = f"{digest}{array.shape}"
            arrays[name] = array
        return {"array": names[id(node)]}

    tree = to_json(value, fallback=refer, inf_nan_mode="null")
    sent = {name: array for name, array in arrays.items() if name not in (held or ())}
    if held is not None:
        held.clear()
        held.update(arrays)
    shapes = to_json([(name, array.shape) for name, array in sent.items()])
    header = b'{"tree":%b,"arrays":%b}' % (tree, shapes)
    parts = [
        len(header).to_bytes(_ALIGNMENT, "little"),
        header,
        *map(np.ndarray.tobytes, sent.values()),
    ]
    return b"".join(part + bytes(-len(part) % _ALIGNMENT) for part in parts)


def _as_floats(array: Array) -> Array:
    if array.dtype.kind == "M":
        array = (array - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    # Fields only pick colours; coordinates need every digit when a column has a large offset.
    return np.ascontiguousarray(array, "<f4" if array.ndim == 2 else "<f8")
