"""Panels as JSON, with each distinct array sent once, in binary."""

import base64
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from calibad_core.arrays import Array


def pack(value: Any) -> dict[str, Any]:
    """{"tree": value with {"array": i} in place of each array, "arrays": their contents}."""
    positions: dict[int, int] = {}
    arrays: list[dict[str, Any]] = []

    def walk(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: walk(item) for key, item in node.items()}
        if isinstance(node, list | tuple):
            return [walk(item) for item in node]
        if isinstance(node, np.ndarray):
            if id(node) not in positions:
                positions[id(node)] = len(arrays)
                arrays.append(_encode(node))
            return {"array": positions[id(node)]}
        if isinstance(node, float):
            return float(node) if np.isfinite(node) else None  # JSON has no NaN
        if isinstance(node, np.generic):
            return walk(node.item())
        if is_dataclass(node):
            return {item.name: walk(getattr(node, item.name)) for item in fields(node)}
        return node

    return {"tree": walk(value), "arrays": arrays}


def _encode(array: Array) -> dict[str, Any]:
    if array.dtype.kind == "M":
        array = (array - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    # Fields only pick colours; coordinates need every digit when a column has a large offset.
    content = array.astype("<f4" if array.ndim == 2 else "<f8").tobytes()
    return {"shape": array.shape, "base64": base64.b64encode(content).decode()}
