"""What holds for every figure, at any position of its controls."""

from itertools import pairwise, product

import numpy as np
import plotly.graph_objects as go
import pytest

from calibad_core.analysis import Rows, analyse
from calibad_core.analysis.inputs import chosen_rows, sample_table
from calibad_core.analysis.settings import from_query, to_query
from calibad_core.lessons import excess_mass
from tests.lessons.catalogue import EXHIBITS, EXPERIMENTS, LESSONS, quoted_numbers, trace


def positions(exhibit):
    """Every corner of the sliders and a few spots inside, under every choice."""
    rng, sliders = np.random.default_rng(0), exhibit.sliders
    low, high = np.array([[slider.low, slider.high] for slider in sliders]).T
    spots = [*product(*zip(low, high, strict=True)), *rng.uniform(low, high, (3, len(low)))]
    for spot, choice in product(spots, exhibit.choices or [None]):
        values = {slider.name: float(x) for slider, x in zip(sliders, spot, strict=True)}
        yield values | ({"choice": choice} if choice else {})


@pytest.mark.parametrize("name", EXHIBITS)
def test_any_position_draws_without_a_warning(name):
    for values in positions(EXHIBITS[name]):
        view = EXHIBITS[name].view(**values)
        assert view.note == "", values
        assert np.isfinite(list(view.numbers.values())).all(), values
        assert not {"nan", "inf"} & set(" ".join(view.headline).replace("%", " ").split())
        if view.settings:
            assert from_query(to_query(view.settings)) == view.settings


@pytest.mark.parametrize("name", EXHIBITS)
def test_every_control_changes_the_picture(name):
    exhibit = EXHIBITS[name]

    def picture(**values):
        return [go.Figure(panel.figure).to_json() for panel in exhibit.view(**values).panels]

    start = {"choice": exhibit.choices[-1]} if exhibit.choices else {}
    moves = [{slider.name: slider.low} for slider in exhibit.sliders]
    moves += [{"choice": choice} for choice in exhibit.choices[:-1]]
    moves += [{"seed": 2}] if exhibit.redraw else []
    before = picture(**start)
    for move in moves:
        assert picture(**start | move) != before, move


@pytest.mark.parametrize("name", EXHIBITS)
def test_panels_are_labelled(name):
    for panel in EXHIBITS[name].view().panels:
        axes = [panel.figure["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis")]
        assert all([panel.title, panel.caption, panel.alt, *axes])


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_its_buttons_and_opens_in_explore(name):
    exhibits = LESSONS[name].exhibits
    assert 2 <= sum(len(exhibit.experiments) for exhibit in exhibits) <= 3
    linked = [settings for exhibit in exhibits if (settings := exhibit.view().settings)]
    assert linked
    for settings in linked:
        result = analyse(settings, Rows(chosen_rows(sample_table(settings), settings)))
        assert result.settings.data == settings.data


def test_buttons_have_their_own_labels_and_stay_within_the_sliders():
    assert len(EXPERIMENTS) == sum(len(exhibit.experiments) for exhibit in EXHIBITS.values())
    for exhibit, experiment in EXPERIMENTS.values():
        values = exhibit.defaults | experiment.values
        assert values.keys() == exhibit.defaults.keys()
        assert values != exhibit.defaults
        assert all(slider.low <= values[slider.name] <= slider.high for slider in exhibit.sliders)


@pytest.mark.parametrize("seed", range(8))
def test_any_scribble_makes_a_loss_and_a_fit(seed):
    rng = np.random.default_rng(seed)
    size = (2, 5, 40, 300)[seed % 4]
    sketch = np.column_stack([np.sort(rng.uniform(0, 1, size)), 10 ** rng.uniform(-2, 2, size)])
    view = EXHIBITS["proper_losses-2"].view(sketch=sketch)
    assert view.settings.loss == "drawn"
    assert np.isfinite(trace(view.panels[2], "Fit")).all()


def test_a_drawn_even_weight_is_half_the_square_loss():
    view = EXHIBITS["proper_losses-2"].view(a=3, b=0, sketch=np.array([[0.2, 1], [0.8, 1]]))
    u, price = trace(view.panels[1], "Background")
    assert price == pytest.approx(u**2 / 2, abs=1e-4)
    assert view.numbers["error"] == pytest.approx(view.numbers["even"], abs=1e-3)


def test_hovering_a_price_picks_the_set_that_touches_the_curve():
    exhibit = EXHIBITS["excess_mass-0"]
    for choice in exhibit.choices:
        values = exhibit.defaults | {"choice": choice}
        hovered = exhibit.hover(2, 0.1, values)
        excess = [
            quoted_numbers("".join(exhibit.view(**values | hovered | other).headline))[-1]
            for other in ({}, {"mass": 0.3}, {"mass": 0.5}, {"mass": 0.7})
        ]
        assert excess[0] == max(excess)
    assert exhibit.hover(1, 0.5, values) == {"mass": 0.5}


def test_the_nested_sets_grow_from_the_fullest_cell_to_all():
    exhibit = EXHIBITS["excess_mass-1"]
    _, counts = np.unique(np.floor(excess_mass.ROWS), axis=0, return_counts=True)
    last = exhibit.sliders[0].high
    sizes = [exhibit.view(step=step).numbers["cells"] for step in np.linspace(1, last, 12)]
    assert (sizes[0], sizes[-1]) == (np.sum(counts == counts.max()), len(counts))
    assert all(earlier <= later for earlier, later in pairwise(sizes))
