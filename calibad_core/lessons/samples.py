"""One figure over many samples, so that an effect can be told from luck."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from calibad_core.plots import Panel, palette
from calibad_core.plots.figure import Mark

SAMPLES = 12
_TAG = {"legendgroup": "sample"}
_SUMMARIES = {"mean": np.mean, "low": np.min, "high": np.max, "total": np.sum}


def sampled(mark: Mark) -> Mark:
    """A line, outline or dot that is drawn again, faintly, for each of the other samples."""
    return mark | _TAG


def _is_sampled(mark: Mark) -> bool:
    return _TAG.items() <= mark.items()


def _faint(mark: Mark) -> Mark:
    unnamed = mark | {"name": "", "showlegend": False}
    if "marker" in mark:
        return unnamed | {"marker": mark["marker"] | {"size": 6, "opacity": 0.5}}
    colour = palette.translucent(mark["line"]["color"], 0.35)
    return unnamed | {"line": mark["line"] | {"color": colour, "width": 1}}


def overlaid(panels: Sequence[Panel]) -> Panel:
    """The first panel, with the others' ``sampled`` marks just behind its own."""
    first, *others = panels
    echoes = [filter(_is_sampled, panel.figure["data"]) for panel in others]
    layers: list[Mark] = []
    for mark in first.figure["data"]:
        if _is_sampled(mark):
            layers += [_faint(next(echo)) for echo in echoes]
        layers.append(mark)
    return replace(first, figure=first.figure | {"data": layers})


def summarised(numbers: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The first sample's numbers, and for each x of them mean_x, low_x, high_x and total_x."""
    return dict(numbers[0]) | {
        f"{kind}_{name}": summary([each[name] for each in numbers]).item()  # type: ignore[operator]
        for name in numbers[0]
        for kind, summary in _SUMMARIES.items()
    }
