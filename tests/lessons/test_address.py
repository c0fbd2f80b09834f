"""A figure's link restores it, and Explore repeats it."""

import numpy as np
import pytest

from calibad_core.analysis import analyse
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.analysis.settings import from_query, to_query
from calibad_core.lessons.address import figure_from_query, figure_to_query
from calibad_core.question import question_of
from tests.lessons.catalogue import EXHIBITS, trace


@pytest.mark.parametrize("name", EXHIBITS)
def test_every_control_survives_a_link(name):
    exhibit = EXHIBITS[name]
    assert figure_to_query(exhibit, 1, exhibit.defaults) == {}
    moved = exhibit.defaults | {x.name: (2 * x.low + x.high) / 3 for x in exhibit.sliders}
    if exhibit.spread:
        moved |= {"seed": 12, "many": True}
    if exhibit.sketch:
        moved["sketch"] = exhibit.sketch(np.array([[0.1, 7.0], [0.4, 0.3]]), moved)
    states = [moved, *(moved | {"choice": choice} for choice in exhibit.choices)]
    for values in states + [exhibit.tried(each, moved) for each in exhibit.experiments]:
        query = figure_to_query(exhibit, 1, values)
        assert figure_from_query(exhibit, 1, query) == (values, [])
        assert figure_from_query(exhibit, 0, query) == (exhibit.defaults, [])
    # A link may be written by hand, between a slider's stops.
    assert exhibit.view(**moved | {"many": False}).panels


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a", text) for text in ("", "nan", "99", "one")),
        *(("seed", text) for text in ("-1", "1.5", "9" * 30)),
        *(("sketch", text) for text in ("", "0_1_0.5", "0_1_0.5_2", "0_nan_1_1", "0_1_2_1_1_1")),
        ("many", "yes"),
        ("choice", "Logistic"),
        ("colour", "1"),
    ],
)
def test_a_bad_value_is_named_and_left_out(name, text):
    exhibit = EXHIBITS["proper_losses-2"]
    query = {f"3.{name}": text, "3.b": "1", "utm_source": "mail"}
    assert figure_from_query(exhibit, 2, query) == (exhibit.defaults | {"b": 1}, [name])


def explored(view):
    settings = from_query(to_query(view.settings))
    return analyse(settings, question_of(chosen_rows(sample_table(settings), settings)))


@pytest.mark.parametrize("choice", EXHIBITS["classification-0"].choices)
@pytest.mark.parametrize(("seed", "cost"), list(enumerate([0.8, 0.1, 0.2, 0.3, 0.5, 0.9])))
def test_explore_flags_the_rows_that_the_first_figure_does(choice, seed, cost):
    view = EXHIBITS["classification-0"].view(choice=choice, seed=seed, cost=cost)
    result = explored(view)
    passed = np.transpose(trace(view.panels[0], "Data"))
    assert result.judged.X[~result.flagged] == pytest.approx(passed, abs=1e-5)
    assert result.flagged.sum() == view.numbers["flagged"]


@pytest.mark.parametrize("mass", [0.05, 0.5, 0.9, 0.99])
def test_explore_draws_the_set_of_the_chosen_mass(mass):
    view = EXHIBITS["excess_mass-0"].view(mass=mass, seed=1)
    result = explored(view)
    x, y = result.fit.grid.axes
    area = (result.fit.p_value_map > result.cutoff).sum() * (x[1] - x[0]) * (y[1] - y[0])
    assert area == pytest.approx(view.numbers["area"], rel=0.06, abs=0.01)


@pytest.mark.parametrize("name", ["quantile_control-1", "kernel_absorption-2"])
def test_explore_fits_the_same_curve(name):
    view = EXHIBITS[name].view(seed=2)
    (panel,) = (x for x in view.panels if "Fit" in [mark["name"] for mark in x.figure["data"]])
    x, fit = trace(panel, "Fit")
    detector = explored(view).detector
    assert detector.density(x[:, None]) == pytest.approx(fit.clip(0, detector.alpha_), abs=0.01)
