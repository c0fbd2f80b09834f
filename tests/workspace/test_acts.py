"""What each act makes of a workspace, and what it says."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from calibad_core.analysis import Settings
from calibad_core.analysis.samples import chosen_rows
from calibad_core.common.errors import CalibadError
from calibad_core.data.column import Column, Transform
from calibad_core.workspace import edits, files
from calibad_core.workspace.questions import ColumnChoice
from calibad_core.workspace.slots import Role, Upload
from calibad_core.workspace.state import Workspace
from calibad_core.workspace.strokes import Canvas, Drawing

REFERENCE, NEW_ROWS = Role
PLAIN = Transform((Column("a"), Column("b")))


def frame(*columns, seed=0):
    numbers = np.random.default_rng(seed).normal(size=(30, len(columns))).round(3)
    names = [f"r{n}" for n in range(30)]
    return pd.DataFrame(numbers, columns=columns).assign(id=names, bad=[1] + [0] * 29)


def csv(*columns, seed=0, name="table.csv"):
    return Upload(name, frame(*columns, seed=seed).to_csv(index=False))


def book(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, columns in sheets.items():
            frame(*columns).to_excel(writer, sheet_name=name, index=False)
    return Upload("book.xlsx", content.getvalue())


def shown(outcome):
    """The workspace once a page has read the reference, as the app does after every act."""
    workspace = outcome.workspace
    table = workspace.reference.upload.read(workspace.settings.read_options)
    columns = chosen_rows(table, workspace.settings).columns
    canvas = Canvas(workspace.source_of("file"), table.options.sheet, columns)
    return edits.show_canvas(workspace, canvas).workspace


def changed(workspace, **changes):
    return edits.change(workspace, changes).workspace


def with_file(upload):
    return shown(files.take_file(Workspace(), REFERENCE, upload))


def sprayed(drawing, name):
    return drawing.after({"kind": "spray", "stroke": name, "points": [[0, 0]]}, PLAIN)


@pytest.fixture(scope="module")
def workbook():
    return book(April="ab", May="ab", Other="cd")


@pytest.fixture
def both(workbook):
    """Both tables on their second sheet, each with an identifier and a label."""
    workspace = changed(with_file(workbook), question="new_rows")
    workspace = files.take_file(workspace, NEW_ROWS, workbook).workspace
    for role in Role:
        workspace = shown(files.choose_sheet(workspace, role, "May"))
        settings = role.with_choices(workspace.settings, identifier="id", label="bad")
        workspace = replace(workspace, settings=settings)
    return workspace


@pytest.mark.parametrize("role", Role)
def test_a_removed_file_goes_on_where_it_left_off(both, role, workbook):
    removed = files.remove_file(both, role).workspace
    assert removed.slot(role).upload is None
    assert not any(role.choices(removed.settings).values())
    again = files.take_file(removed, role, workbook)
    assert (again.workspace.settings, again.discarded) == (both.settings, None)
    assert again.workspace.new_rows.in_use


@pytest.mark.parametrize("role", Role)
def test_a_replaced_file_passes_on_what_suits_and_names_the_rest(both, role):
    outcome = files.take_file(both, role, csv("a", "b"))
    assert outcome.discarded == (
        "table.csv has replaced book.xlsx. Kept: the identifier, the label. "
        "Dropped, as not suiting this table: the sheet 'May'."
    )
    assert files.return_to_files(outcome.workspace, both).workspace is both


@pytest.mark.parametrize("role", Role)
def test_a_letter_does_not_displace_a_table(both, role):
    with pytest.raises(CalibadError, match=r"letter.csv: It holds no numbers"):
        files.take_file(both, role, Upload("letter.csv", "Dear Sir\nmany\nthanks"))


@pytest.mark.parametrize("role", Role)
def test_a_sheet_with_the_same_columns_keeps_every_choice(both, role):
    outcome = files.choose_sheet(both, role, "April")
    assert outcome.workspace.settings == role.with_choices(both.settings, sheet="April")
    assert outcome.discarded is None


def test_a_sheet_with_other_columns_says_what_it_resets(both):
    outcome = files.choose_sheet(changed(both, gamma=0.3), REFERENCE, "Other")
    assert outcome.workspace.settings.sheet == "Other"
    assert outcome.discarded.endswith("the smoothing (γ). It now shows 'c', 'd'.")


def test_both_tables_wait_while_examples_are_shown(both):
    away = edits.choose_data(both, "moons")
    assert (away.workspace.settings.question, away.discarded) == ("own_rows", None)
    assert not any(away.workspace.slot(role).in_use for role in Role)
    further = edits.choose_data(away.workspace, "ring").workspace
    assert edits.choose_data(further, "file").workspace.settings == both.settings


def test_simulated_rows_are_used_only_with_their_law():
    simulated = files.simulate_new_rows(Workspace(), 30, 0.1).workspace
    own = files.take_file(simulated, REFERENCE, csv("x", "y"))
    assert (own.workspace.new_rows.in_use, own.notices) == (None, ())
    assert own.workspace.settings.new_label is None


@pytest.mark.parametrize("columns", [("a",), ("a", "b")])
def test_default_columns_stay_when_a_copy_has_new_ones_in_front(columns):
    first = with_file(Upload("first.csv", frame(*columns).drop(columns="bad").to_csv(index=False)))
    assert shown(files.take_file(first, REFERENCE, csv("p", "q", *columns))).file_columns == columns


def test_default_columns_that_cannot_stay_are_named():
    outcome = files.take_file(with_file(csv("a", "b")), REFERENCE, csv("p", "q", "a"))
    assert outcome.discarded.endswith("the column 'b'. It now shows 'p', 'q'.")


def test_a_drawing_belongs_to_the_contents_of_its_file():
    first = with_file(csv("a", "b"))
    drawn = first.with_drawing(sprayed(first.drawing, "one"))
    removed = files.remove_file(drawn, REFERENCE).workspace
    other = shown(files.take_file(removed, REFERENCE, csv("a", "b", seed=1)))
    assert not other.drawing.strokes
    renamed = shown(files.take_file(other, REFERENCE, csv("a", "b", name="renamed.csv")))
    assert renamed.drawing is drawn.drawing


def test_only_a_drawing_that_loses_strokes_offers_an_undo():
    one = sprayed(Drawing(), "one")
    workspace = Workspace().with_drawing(one)
    assert edits.replace_drawing(workspace, sprayed(one, "two")).discarded is None
    assert edits.replace_drawing(workspace, Drawing()).discarded == "The drawing was cleared."


def test_an_earlier_files_settings_lose_what_the_present_one_lacks():
    workspace = changed(with_file(csv("c", "d")), columns=("a", "b"), level=0.1)
    outcome = files.suit_file(workspace, REFERENCE, workspace.reference.upload.read)
    assert (outcome.workspace.settings.columns, outcome.workspace.settings.level) == ((), 0.1)
    assert "the columns ('a', 'b')" in outcome.notices[0]


def test_a_lessons_settings_stay_off_a_persons_table():
    own = changed(Workspace(), loss="logistic")
    taught = edits.load_lesson(own, Settings(capping="none"), "this address").workspace
    settings = files.take_file(changed(taught, level=0.1), REFERENCE, csv("a")).workspace.settings
    assert (settings.loss, settings.capping, settings.level) == ("logistic", "partial", 0.1)


def test_the_cap_takes_its_new_measure_only_with_a_refit():
    workspace = Workspace(cap_by="q")
    assert edits.change(workspace, {"level": 0.1}, cap=0.4).workspace.settings.q is None
    assert edits.change(workspace, {"loss": "logistic"}, cap=0.4).workspace.settings.q == 0.4


def starts_along(workspace):
    """The start on a real example, a law, a file, and other columns of that file."""
    real = edits.choose_data(workspace, "penguins").workspace
    law = edits.choose_data(real, "moons").workspace
    own = shown(files.take_file(law, REFERENCE, csv("a", "b")))
    column = edits.ask(own, ColumnChoice(("a",))).workspace
    return [each.settings.guide for each in (real, law, own, column)]


def test_laws_start_from_zero_and_tables_from_auto_until_a_start_is_chosen():
    assert starts_along(Workspace()) == ["auto", "none", "auto", "auto"]
    for start in ("none", "mixture"):
        assert starts_along(edits.choose_start(Workspace(), start).workspace) == [start] * 4


@pytest.mark.parametrize(
    ("stored", "on_a_table"),
    [({}, "auto"), ({"guide": "auto"}, "auto"), ({"data": "penguins"}, "none")],
)
def test_stored_settings_keep_their_start_and_only_a_table_from_zero_was_chosen(stored, on_a_table):
    loaded = edits.load(Workspace(), Settings(**stored), "a link").workspace
    assert loaded.settings == Settings(**stored)
    assert starts_along(loaded)[0] == on_a_table
