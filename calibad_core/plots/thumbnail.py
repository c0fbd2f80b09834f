"""A small still map of a column or pair, light enough to show several beside a live board."""

from html import escape

import numpy as np

from calibad_core.common.arrays import Array
from calibad_core.common.text import shortened
from calibad_core.plots import palette
from calibad_core.question.column_search import Lead
from calibad_core.scaling import subsample

WIDTH, HEIGHT, _LABEL, _PADDING = 220, 140, 18, 9
_MOST_ROWS, _MOST_APART = 500, 60


def _pixels(X: Array) -> Array:
    """All the rows fit, however far some lie. A single column is spread upwards at random."""
    halves = X / 2  # Their range cannot overflow.
    shares = (halves - halves.min(axis=0)) / np.ptp(halves, axis=0).clip(1e-300)
    if X.shape[1] == 1:
        shares = np.c_[shares, np.random.default_rng(0).uniform(0.25, 0.75, len(X))]
    inner = np.array([WIDTH, HEIGHT]) - _LABEL - 2 * _PADDING
    return [_LABEL + _PADDING, _PADDING + inner[1]] + shares * inner * [1, -1]


def thumbnail(lead: Lead, dark: bool = False) -> str:
    """As SVG, with a diamond round each row that stands apart."""
    rows, ink, muted, axis = (
        palette.DARK[colour] if dark else colour
        for colour in (palette.ROWS, palette.INK, palette.MUTED, palette.AXIS)
    )
    pixels = _pixels(lead.X).round(1)
    apart = subsample(pixels[lead.verdict.named], _MOST_APART)
    dots = "".join(f"M{x} {y}h0" for x, y in np.vstack([subsample(pixels, _MOST_ROWS), apart]))
    diamonds = "".join(f"M{x} {y}m0-6l6 6-6 6-6-6z" for x, y in apart)
    across, up, *_ = *lead.columns, ""
    across, up = (escape(shortened([x], width)[0]) for x, width in ((across, 32), (up, 21)))
    floor = HEIGHT - _LABEL
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" fill="none" '
        'font-family="system-ui, sans-serif" font-size="11" text-anchor="middle">'
        f'<path d="M{_LABEL} 0V{floor}H{WIDTH}" stroke="{axis}"/>'
        f'<path d="{dots}" stroke="{rows}" stroke-width="3" stroke-linecap="round" opacity=".55"/>'
        f'<path d="{diamonds}" stroke="{ink}" stroke-width="1.2"/>'
        f'<text x="{(WIDTH + _LABEL) / 2}" y="{HEIGHT - 4}" fill="{muted}">{across}</text>'
        f'<text transform="translate(11 {floor / 2}) rotate(-90)" fill="{muted}">{up}</text></svg>'
    )
