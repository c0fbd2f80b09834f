"""The parts of a link that mean something only once its rows are there: the view, the kept fit."""

from urllib.parse import parse_qsl, urlencode

from calibad_core.analysis import Rows, analyse
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.analysis.settings import FILE, from_query, to_query
from calibad_core.board.link import view_from_query
from calibad_core.errors import CalibadError
from calibad_core.text import listed
from calibad_core.workspace.kept import Kept
from pages.ui.live import board_state
from pages.ui.session.address import KEPT
from pages.ui.session.pipeline import EXPLORE_BOARD, current_table, has_rows, undrawn_rows
from pages.ui.session.state import session


def restore_view(board: str) -> None:
    current = session()
    query = current.linked_view
    if query is None or not has_rows():
        return
    window = [(axis[0], axis[-1]) for axis in undrawn_rows().window.fine.axes]
    lost = view_from_query(board_state(board), query, window)
    if board == EXPLORE_BOARD and query.get(KEPT) != kept_query().get(KEPT):
        try:
            current.kept = _refitted(query[KEPT]) if KEPT in query else None
        except CalibadError:
            lost.append("kept fit")
    current.linked_view = None
    if lost:
        current.notices.append(f"The link's {listed(lost)} could not be restored.")


def kept_query() -> dict[str, str]:
    kept = session().kept
    return {KEPT: urlencode(to_query(kept.result.settings))} if kept else {}


def _refitted(text: str) -> Kept:
    settings = from_query(dict(parse_qsl(text))).but(fdr=None)
    table = current_table() if settings.data == FILE else sample_table(settings)
    return Kept(analyse(settings, Rows(chosen_rows(table, settings))))
