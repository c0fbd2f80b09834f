"""From the session's settings to a result. Each step is redone only when its inputs change.

Nothing is shared between sessions, and each step keeps only its latest value.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import streamlit as st

from calibad_core.analysis import Result, Rows, analyse, preview
from calibad_core.analysis.estimators import fitted_bounds
from calibad_core.analysis.pairing import paired
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.analysis.settings import AFTER_THE_FIT, FILE, THRESHOLDS
from calibad_core.arrays import Array
from calibad_core.data.dataset import Dataset, Selection
from calibad_core.data.reader import ReadOptions, Table, read_table
from calibad_core.detector import CalibratedAnomalyDetector
from calibad_core.errors import CalibadError
from calibad_core.workspace.drawing import DRAWING_NOTICE, redrawn
from pages.ui.live import board_state
from pages.ui.session.state import Upload, session
from pages.ui.text import literal, show_warnings

#: The boards that show the session's rows.
BOARDS = EXPLORE_BOARD, DECIDE_BOARD, COMPARE_BOARD, PRESENT_BOARD = (
    "explore",
    "decide",
    "compare-maps",
    "present",
)

Value = TypeVar("Value")


class FileNeededError(CalibadError):
    """The settings are for a person's own file, and none is loaded."""


def remember(step: str, key: Any, compute: Callable[[], Value]) -> Value:
    """The value of ``compute``, or its error again, for as long as ``key`` stays equal."""
    memory = session().memory
    if step not in memory or memory[step][0] != key:
        try:
            memory[step] = key, compute()
        except CalibadError as error:
            memory[step] = key, error
    value: Value = memory[step][1]
    if isinstance(value, CalibadError):
        raise value.with_traceback(None)
    return value


def uploaded_table(step: str, upload: Upload, options: ReadOptions) -> Table:
    return remember(
        step, (upload, options), lambda: read_table(upload.content, upload.name, options)
    )


def hold_table(step: str, upload: Upload, options: ReadOptions, table: Table) -> None:
    """A table that was read to see whether to accept it need not be read again."""
    session().memory[step] = (upload, options), table


def current_table() -> Table:
    settings, upload = session().settings, session().upload
    options = settings.read_options
    if settings.data != FILE:
        key = settings.data, settings.size, settings.seed, settings.contamination, options
        return remember("table", key, lambda: sample_table(settings))
    if upload is None:
        raise FileNeededError(
            "These settings are for a file of your own, which links and settings files never "
            "contain. Upload it in the sidebar."
            if session().is_loaded
            else "Upload a table in the sidebar, or paste cells from a spreadsheet."
        )
    return uploaded_table("table", upload, options)


def undrawn_rows() -> Rows:
    table, settings = current_table(), session().settings

    rows = remember("rows", (table, settings.selection), lambda: Rows(chosen_rows(table, settings)))
    chosen, upload = rows.reference.selection, session().upload if settings.data == FILE else None
    canvas = settings.data, settings.sheet, chosen.columns
    remember("axes", (canvas, upload, chosen.log), lambda: _enter(canvas, chosen))
    return rows


def _enter(canvas: tuple, chosen: Selection) -> None:
    """Probes and zooms mean nothing on other axes. A drawing stays with its data and columns."""
    current, explore = session(), board_state(EXPLORE_BOARD)
    strokes = current.drawings.setdefault(canvas, [])
    if explore.strokes and explore.strokes is not strokes:
        current.notices.append("Your drawing is put aside. It returns with its data and columns.")
    for board in BOARDS:
        board_state(board).reset()
    explore.strokes = strokes
    explore.logged = tuple(name in chosen.log for name in chosen.columns)
    if current.settings.data == FILE:
        current.upload_columns = chosen.columns


def current_rows() -> Rows:
    """The chosen columns, with whatever was sprayed and erased on the Explore page."""
    rows, board = undrawn_rows(), board_state(EXPLORE_BOARD)
    if not board.strokes:
        return rows
    dataset = rows.reference
    bounds = fitted_bounds(session().settings, dataset)
    return remember(
        "drawing",
        (rows, bounds, board.edits),
        lambda: Rows(redrawn(dataset, *board.edited(dataset.X), bounds), None, rows.window, True),
    )


def current_dataset() -> Dataset:
    return current_rows().reference


def result_for(rows: Rows, draft: bool = False, step: str = "result", **changes: Any) -> Result:
    """These rows under the session's settings and ``changes``, reusing the step's last result."""
    current = session()
    _, start = current.memory.get(step, (None, None))
    settings = current.settings.but(**changes) if changes else current.settings
    result = preview(settings, rows, start) if draft else analyse(settings, rows, start=start)
    current.memory[step] = None, result
    return result


def current_result(draft: bool = False) -> Result:
    """The table's own rows, ranked. False-discovery control is only for new rows."""
    return result_for(current_rows(), draft, fdr=None)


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
        ghost = remember("uncapped", key, lambda: preview(free, result.rows, result))
    except CalibadError:
        return None
    density = cast(CalibratedAnomalyDetector, ghost.detector).density
    return ghost.steps.run(
        "uncapped", lambda: grid.shaped(density(grid.points, clip=False)).clip(0), grid
    )


def new_table() -> Table:
    upload, options = session().new_rows, session().settings.new_read_options
    if upload is None:
        raise FileNeededError(
            "Upload the new rows above. They need the same columns as the reference, which is the "
            "data in the sidebar."
            + " Links and settings files never contain them."
            * session().is_loaded
        )
    return uploaded_table("new table", upload, options)


def _paired_rows() -> Rows:
    reference, settings = current_dataset(), session().settings
    try:
        table = new_table()
        key = reference, table, settings.new_identifier, settings.new_label, settings.anomaly_label
        return remember(
            "new rows", (*key, settings.leave_out), lambda: paired(reference, table, settings)
        )
    except CalibadError as error:
        raise (
            error if session().new_rows is None else CalibadError(f"New rows: {error}")
        ) from None


def decided_result() -> Result:
    """The answer to whichever question is being asked."""
    if session().settings.question == "own_rows":
        return current_result()
    return result_for(_paired_rows(), step="decision")


def last_result() -> Result | None:
    result: Result | None = session().memory.get("result", (None, None))[1]
    return result


def has_rows() -> bool:
    """Whether the columns can be used. Drawing cannot spoil this, so it can always be undone."""
    try:
        undrawn_rows()
    except CalibadError:
        return False
    return True


def reported_result(
    compute: Callable[[], Result] = current_result, quiet: bool = False
) -> Result | None:
    """A result, with progress while it is made, then its warnings or its error."""
    with st.container(key="messages"):
        try:
            with st.spinner("Fitting…"):
                result = compute()
        except CalibadError as error:
            (st.info if isinstance(error, FileNeededError) else st.error)(literal(error))
            return None
        # Where the drawing is made it is in plain view, and a notice would move the maps.
        about_rows = [x for x in result.reference.warnings if not x.startswith(DRAWING_NOTICE)]
        show_warnings([] if quiet else [*about_rows, *result.warnings])
    return result
