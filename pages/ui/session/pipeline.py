"""From the session's workspace to a result, through the steps in `steps.py`."""

from collections.abc import Callable
from typing import cast

import streamlit as st

from calibad_core.analysis import Result, Rows, Settings, preview
from calibad_core.analysis.estimators import fitted_bounds
from calibad_core.analysis.pairing import paired
from calibad_core.analysis.settings import AFTER_THE_FIT, FILE, THRESHOLDS
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset
from calibad_core.data.reader import ReadOptions, Table
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError
from calibad_core.steps import Step
from calibad_core.workspace import edits
from calibad_core.workspace.drawing import DRAWING_NOTICE, redrawn
from calibad_core.workspace.slots import Role
from calibad_core.workspace.strokes import Canvas, Drawing
from pages.ui.live import board_state, store
from pages.ui.session import shared
from pages.ui.session.state import session
from pages.ui.text import literal, show_warnings

#: The boards that show the session's rows.
BOARDS = EXPLORE_BOARD, DECIDE_BOARD, COMPARE_BOARD, PRESENT_BOARD = (
    "explore",
    "decide",
    "compare-maps",
    "present",
)


class FileNeededError(CalibadError):
    """The settings are for a person's own file, and none is loaded."""


def _file_needed(role: Role) -> FileNeededError:
    is_loaded = session().workspace.is_loaded
    if role is Role.NEW_ROWS:
        message = (
            "Upload the new rows above. They need the same columns as the reference, which is the "
            "data in the sidebar."
        )
        if is_loaded:
            message += " Links and settings files never contain them."
    elif is_loaded:
        message = (
            "These settings are for a file of your own, which links and settings files never "
            "contain. Upload it in the sidebar."
        )
    else:
        message = "Upload a table in the sidebar, or paste cells from a spreadsheet."
    return FileNeededError(message)


def uploaded_table(role: Role, options: ReadOptions) -> Table:
    current = session()
    upload = current.workspace.slot(role).upload
    if upload is None:
        raise _file_needed(role)
    return current.steps.tables[role].get((upload, options), lambda: upload.read(options))


def current_table() -> Table:
    """The reference: an example, or the person's file."""
    current = session()
    settings, options = current.settings, current.settings.read_options
    if settings.data == FILE:
        return uploaded_table(Role.REFERENCE, options)
    inputs = shared.sample_inputs(settings)
    return current.steps.tables[Role.REFERENCE].get(inputs, lambda: shared.table_of(settings))


def new_table() -> Table:
    if not session().workspace.new_rows.in_use:
        raise _file_needed(Role.NEW_ROWS)
    return uploaded_table(Role.NEW_ROWS, session().settings.new_read_options)


def undrawn_rows() -> Rows:
    """The reference's chosen columns. Only these tell which drawing is in force."""
    current, table = session(), current_table()
    settings = current.settings
    rows = current.steps.chosen_rows.get(
        (table, settings.selection), lambda: shared.rows_of(table, settings)
    )
    canvas = canvas_of(rows, settings)
    taken_date = rows.reference.given.x if rows.reference.is_context_automatic else None
    is_other_date = settings.data == FILE and taken_date != current.workspace.file_date
    if canvas != current.workspace.canvas or is_other_date:
        current.amend(edits.show_canvas(current.workspace, canvas, taken_date))
    # Probes and zooms mean nothing on other axes.
    axes: Step[None] = store().item("axes", Step)
    axes.get((canvas, rows.reference.transform, rows.reference.given), _reset_boards)
    return rows


def _reset_boards() -> None:
    for board in BOARDS:
        board_state(board).reset()


def canvas_of(rows: Rows, settings: Settings) -> Canvas:
    source, dataset = session().workspace.source_of(settings.data), rows.reference
    return Canvas(source, dataset.table.options.sheet, dataset.columns)


def with_drawing(rows: Rows, drawing: Drawing, settings: Settings) -> Rows:
    """The maps keep their window, so that they hold still under the brush."""
    if not drawing.strokes:
        return rows
    dataset = rows.reference
    points, origin = drawing.applied(dataset.X, dataset.transform)
    drawn = redrawn(dataset, points, origin, fitted_bounds(settings, dataset))
    return Rows(drawn, fixed_window=rows.window, is_drawn=True)


def current_rows() -> Rows:
    """The chosen columns, with whatever was sprayed and erased on the Explore page."""
    rows, current = undrawn_rows(), session()
    drawing, settings = current.workspace.drawing, current.settings
    if not drawing.strokes:
        return rows
    return current.steps.drawn_rows.get(
        (rows, drawing, settings.bounds), lambda: with_drawing(rows, drawing, settings)
    )


def current_dataset() -> Dataset:
    return current_rows().reference


def drawing_notice(rows: Rows) -> str | None:
    """How many rows the drawing has added and erased, if any."""
    return next((x for x in rows.reference.warnings if x.startswith(DRAWING_NOTICE)), None)


def _updated(
    step: Step[Result], settings: Settings, rows: Rows, is_preview: bool = False
) -> Result:
    """The library itself sees how much of the step's last result still holds."""
    if is_preview:
        result = preview(settings, rows, step.last)
    else:
        result = shared.result_of(settings, rows, step.last)
    step.put((settings, rows), result)
    return result


def current_result(is_preview: bool = False) -> Result:
    """The table's own rows, ranked. False-discovery control is only for new rows."""
    rows, current = current_rows(), session()
    return _updated(current.steps.own_result, current.settings.but(fdr=None), rows, is_preview)


def uncapped_map(result: Result) -> Array | None:
    """On the result's grid, the same model with no cap. Moving the cap does not refit it."""
    fit = result.detector
    if fit is None or result.settings.capping == "none":
        return None
    free = result.settings.but(
        capping="none",
        gamma=fit.gamma_,
        bandwidth=fit.bandwidth_,
        guide=fit.guide_ or "none",
        **dict.fromkeys(THRESHOLDS),
    )
    key, grid = (result.rows, free.model_dump(exclude=AFTER_THE_FIT)), result.grid
    try:
        ghost = session().steps.uncapped.get(key, lambda: preview(free, result.rows, result))
    except CalibadError:
        return None
    density = cast(CalibratedAnomalyDetector, ghost.detector).density
    return ghost.steps.run(
        "uncapped",
        lambda: grid.shaped(density(ghost.fit_input(grid.points), clip=False)).clip(0),
        grid,
    )


def _paired_rows() -> Rows:
    reference, current = current_dataset(), session()
    settings = current.settings
    try:
        table = new_table()
        naming = settings.new_identifier, settings.new_label, settings.anomaly_label
        return current.steps.paired_rows.get(
            (reference, table, naming, settings.leave_out),
            lambda: paired(reference, table, settings),
        )
    except FileNeededError:
        raise
    except CalibadError as error:
        raise CalibadError(f"New rows: {error}") from None


def decided_result() -> Result:
    """The answer to whichever question is being asked."""
    current = session()
    if current.settings.question == "own_rows":
        return current_result()
    return _updated(current.steps.new_rows_result, current.settings, _paired_rows())


def last_result() -> Result | None:
    """The latest ranking of the table's own rows, even if the settings have changed since."""
    return session().steps.own_result.last


def has_rows() -> bool:
    """Whether the columns can be used. Drawing cannot spoil this, so it can always be undone."""
    try:
        undrawn_rows()
    except CalibadError:
        return False
    return True


def reported_result(
    compute: Callable[[], Result] = current_result, quiet: bool = False, no_file: str = ""
) -> Result | None:
    """A result, with progress while it is made, then its warnings or its error.

    A page that has nowhere to upload a file says `no_file` when one is needed.
    """
    with st.container(key="messages"):
        try:
            with st.spinner("Fitting…"):
                result = compute()
        except FileNeededError as error:
            st.info(no_file or literal(error))
            return None
        except CalibadError as error:
            st.error(literal(error))
            return None
        if not quiet:
            # Explore tells of a drawing in its caption, since a warning would move the maps.
            notice = drawing_notice(result.rows)
            about_rows = [x for x in result.reference.warnings if x != notice]
            show_warnings([*about_rows, *result.warnings])
    return result
