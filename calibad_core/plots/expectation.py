"""What a chart shows of its context: the expected values, the alarm band, and its lanes."""

from calibad_core.common.text import counted
from calibad_core.plots import marks, palette
from calibad_core.plots.figure import Mark
from calibad_core.plots.scene import Expectation


def lane_marks(expectation: Expectation) -> list[Mark]:
    across, up = expectation.borders
    layers = [marks.vertical_line(x, colour=palette.AXIS, dash="solid") for x in across]
    layers += [marks.horizontal_line(y, colour=palette.AXIS, dash="solid") for y in up]
    if expectation.labels:
        x, y, texts, sides = zip(*expectation.labels, strict=True)
        layers.append(marks.tags(x, y, texts, sides, bold=True))
    return layers


def series_marks(expectation: Expectation) -> list[Mark]:
    """The lines that go beneath the rows."""
    lines = (expectation.series, palette.ROWS), (expectation.stems, palette.FLAGGED)
    return [
        marks.line(points[:, 0], points[:, 1], palette.translucent(colour, 0.45), width=0.9)
        for points, colour in lines
        if len(points)
    ]


def expected_marks(expectation: Expectation) -> list[Mark]:
    if band := expectation.band:
        return [marks.line(band.x, band.expected, name="Expected", width=1.5)]
    assert expectation.centres is not None
    x, y = expectation.centres.T
    return [marks.points(x, y, palette.FIT, "Expected", size=9, symbol="diamond", halo=True)]


def band_marks(expectation: Expectation, name: str) -> list[Mark]:
    """The two edges of the band, as one mark."""
    if (band := expectation.band) is None:
        return []
    x, y = [*band.x, *band.x], [*band.low, *band.high]
    return [marks.line(x, y, palette.FLAGGED, name, width=1.1)]


def span_of_a_node(expectation: Expectation) -> str:
    """Such as "7 days", where the band is the widest of so long a stretch. Otherwise empty."""
    for unit, name in ((1, "day"), (1 / 24, "hour"), (1 / 1440, "minute")):
        if expectation.days_a_node >= unit:
            return counted(round(expectation.days_a_node / unit), name)
    return "seconds" if expectation.days_a_node else ""
