"""A person's files as they come and go. Each is read first, so a refused one changes nothing."""

import gc
from contextlib import suppress
from functools import partial
from typing import Literal

from calibad_core.analysis import Settings
from calibad_core.analysis.settings import FILE, from_json
from calibad_core.data.reader import Table, read_table
from calibad_core.errors import CalibadError
from calibad_core.text import counted
from calibad_core.validation import FEWEST_ROWS
from calibad_core.workspace.carry import (
    OF_THE_TABLE,
    Carried,
    carried_to_new_rows,
    carried_to_table,
)
from pages.ui.live import board_state
from pages.ui.session.pipeline import EXPLORE_BOARD, has_rows, hold_table, undrawn_rows
from pages.ui.session.state import OPENING, Discard, Upload, session

Slot = Literal["upload", "new_rows"]


def take_table(slot: Slot, upload: Upload) -> bool:
    """Whether it was accepted."""
    current = session()
    old, undo = getattr(current, slot), current.way_back()
    try:
        carried = _carried(slot, upload)
        if old:
            _check_usable(carried.table, FEWEST_ROWS if slot == "upload" else 1, old)
    except CalibadError as error:
        current.refuse(f"{upload.name}: {error}")
        return False
    setattr(current, slot, upload)
    current.adopt(settings := carried.settings)
    if slot == "upload":
        current.upload_settings = None
        hold_table("table", upload, settings.read_options, carried.table)
    else:
        hold_table("new table", upload, settings.new_read_options, carried.table)
    if old.is_simulated if old else not carried.lost:
        return True
    said = [f"{upload.name} has replaced {old.name}."] if old else []
    kept = carried.kept + ["the drawing"] * (slot == "upload" and _has_drawing())
    said += [f"Kept: {', '.join(kept)}."] * bool(kept)
    said += [f"Dropped, as not suiting this table: {', '.join(carried.lost)}."] * bool(carried.lost)
    current.discard = Discard(" ".join(said), undo)
    return True


def _has_drawing() -> bool:
    return has_rows() and bool(board_state(EXPLORE_BOARD).strokes)


def _carried(slot: Slot, upload: Upload) -> Carried:
    current, read = session(), partial(read_table, upload.content, upload.name)
    if slot == "upload":
        # A link or a settings file that waits for its table is not about the last one.
        is_awaited = current.is_loaded and current.settings.data == FILE and not current.upload
        used = () if is_awaited else current.upload_columns
        return carried_to_table(_table_settings(), used, read)
    columns: tuple[str, ...] = ()
    with suppress(CalibadError):
        columns = undrawn_rows().reference.columns
    return carried_to_new_rows(current.settings, columns, read)


def _table_settings() -> Settings:
    """The present model, with whatever was chosen for the person's last table."""
    current = session()
    if current.settings.data == FILE and (current.upload or current.is_loaded):
        return current.settings
    aside = current.upload_settings
    settings = current.own_settings().with_data(FILE)
    return settings.but(**aside.model_dump(include=OF_THE_TABLE)) if aside else settings


def _check_usable(table: Table, fewest: int, old: Upload) -> None:
    """Almost any text reads as a table of sorts, but that should not displace a real one."""
    if len(table.sheets) < 2 and not (table.numeric_columns and len(table.cells) >= fewest):
        rows = counted(len(table.cells), "row")
        found = f"only {rows}" if table.numeric_columns else "no numbers"
        raise CalibadError(f"It holds {found}. To read it another way, first remove {old.name}.")


def remove_table(slot: Slot) -> None:
    """Frees the table and all that was made from it. What was chosen and drawn for it stays."""
    current = session()
    if not (upload := getattr(current, slot)):
        return
    if slot == "upload":
        if current.settings.data == FILE:
            current.switch_data(OPENING.data)
        notice = f"{upload.name} was removed."
        if current.kept and current.kept.result.settings.data == FILE:
            current.kept, notice = None, f"{upload.name} and its kept fit were removed."
        current.notices.append(f"{notice} Upload it again to go on where you left off.")
    setattr(current, slot, None)
    current.discard = None
    current.memory.clear()
    gc.collect()  # The app does not collect after each run, and errors hold cycles.


def load_settings(upload: Upload) -> None:
    current = session()
    try:
        loaded = from_json(upload.content)
    except CalibadError as error:
        current.refuse(f"{upload.name}: {error}")
        return
    if current.upload and current.settings.data == FILE != loaded.data:
        current.notices.append(
            "These settings are for a built-in example. To go back, choose “Your own file”."
        )
    current.load(loaded, f"The settings in {upload.name} have replaced yours.")
