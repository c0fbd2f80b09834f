"""Choosing a context, and what becomes of it when the columns or the file change."""

import numpy as np
import pandas as pd
import pytest

from calibad_core.analysis import Settings
from calibad_core.analysis.samples import chosen_rows
from calibad_core.common.errors import CalibadError
from calibad_core.data.readings import Given
from calibad_core.workspace import edits, files
from calibad_core.workspace.questions import ColumnChoice, possible_groups, ways_to_judge
from calibad_core.workspace.slots import Role, Upload
from calibad_core.workspace.state import Workspace
from calibad_core.workspace.strokes import Canvas


def farm(*columns, seed=0):
    rng, hours = np.random.default_rng(seed), np.arange(336)
    frame = pd.DataFrame(
        {
            "t": pd.date_range("2024-03-01", periods=len(hours), freq="h"),
            "wind": rng.uniform(0, 9, len(hours)).round(2),
            "power": (50 + 20 * np.sin(hours * np.pi / 12) + rng.normal(size=len(hours))).round(2),
            "site": rng.choice(["North", "South"], len(hours)),
            "note": [f"n{hour}" for hour in hours],
        }
    )
    return Upload("farm.csv", frame[list(columns or frame)].to_csv(index=False))


def dataset_of(workspace):
    table = workspace.reference.upload.read(workspace.settings.read_options)
    return chosen_rows(table, workspace.settings)


def uploaded(upload, workspace=None):
    """The workspace once a page has shown the file, and the notice."""
    outcome = files.take_file(workspace or Workspace(), Role.REFERENCE, upload)
    dataset = dataset_of(outcome.workspace)
    canvas = Canvas(upload.fingerprint, None, dataset.columns)
    date = dataset.given.x if dataset.is_context_automatic else None
    return edits.show_canvas(outcome.workspace, canvas, date).workspace, outcome.discarded


def asked(question):
    workspace = files.take_file(Workspace(), Role.REFERENCE, farm()).workspace
    return edits.ask(workspace, question).workspace


def test_an_upload_takes_its_date_unless_stored_settings_have_no_context():
    series = farm("t", "power")
    assert dataset_of(uploaded(series)[0]).is_context_automatic
    stored = edits.load(Workspace(), Settings(data="file"), "a link").workspace
    assert not dataset_of(uploaded(series, stored)[0]).is_in_context


def test_a_date_that_was_taken_survives_an_alpha_and_a_copy_or_is_named():
    workspace, _ = uploaded(farm("t", "power"))
    assert dataset_of(edits.change(workspace, {"alpha": 0.1}).workspace).given == Given("t")
    copy, notice = uploaded(farm("power", "t", seed=1), workspace)
    assert ColumnChoice.of(dataset_of(copy)) == ColumnChoice(("power",), Given("t"))
    assert "Kept: the context" in notice
    undated, notice = uploaded(farm("power"), workspace)
    assert not dataset_of(undated).is_in_context
    assert "Dropped, as not suiting this table: the context ('t')" in notice


def test_half_a_context_survives_and_the_other_half_is_named():
    workspace = asked(ColumnChoice(("power",), Given("wind", "site")))
    workspace = edits.change(workspace, {"side": "low", "gamma": 0.3}).workspace
    after, notice = uploaded(farm("wind", "power"), workspace)
    assert (after.settings.given, after.settings.side) == (("wind",), "low")
    assert "the context 'site', the smoothing" in notice


def test_every_way_to_judge_leads_to_itself():
    dataset = dataset_of(asked(ColumnChoice(("power",), Given("wind"))))
    ways = ways_to_judge(dataset, possible_groups(dataset))
    words = ["on its own", "together with wind", "for its t", "for its wind", "within its site"]
    assert list(ways.values()) == words
    for question in ways:
        chosen = dataset_of(asked(question))
        assert ColumnChoice.of(chosen) == question
        assert question in ways_to_judge(chosen, ["site"])


@pytest.mark.parametrize(
    ("before", "axes", "after"),
    [
        (ColumnChoice(("wind", "power")), ("t", "power"), ColumnChoice(("power",), Given("t"))),
        (ColumnChoice(("power",)), ("power", "t"), ColumnChoice(("power",), Given("t"))),
        (ColumnChoice(("power",)), ("t",), ColumnChoice(("power",), Given("t"))),
        (
            ColumnChoice(("power",), Given("t")),
            ("wind", "power"),
            ColumnChoice(("power",), Given("wind")),
        ),
        (ColumnChoice(("power",), Given("wind")), ("wind",), ColumnChoice(("wind",))),
        (
            ColumnChoice(("wind", "power"), Given("t")),
            ("wind",),
            ColumnChoice(("wind",), Given("t")),
        ),
    ],
)
def test_other_columns_keep_the_context_and_a_date_is_never_judged(before, axes, after):
    table = dataset_of(asked(before)).table
    assert before.within("site").on_axes(table, axes) == after.within("site")


def test_a_date_alone_is_refused_and_a_pair_has_no_side():
    series = ColumnChoice(("power",), Given("t"))
    workspace = edits.choose_side(asked(series), "low").workspace
    with pytest.raises(CalibadError, match="never judged"):
        series.on_axes(dataset_of(workspace).table, ("t",))
    outcome = edits.ask(workspace, ColumnChoice(("wind", "power")))
    assert outcome.workspace.settings.side == "both"
    assert outcome.discarded == "That also reset the side 'low'."
