"""Compare: calibad beside other methods, on the session's data."""

from pages.ui.controls.compare import chosen_entries, lineup_query, read_lineup, reported_comparison
from pages.ui.controls.sidebar import begin_page
from pages.ui.session.address import write_link
from pages.ui.session.pipeline import COMPARE_BOARD
from pages.ui.views.compare import show_charts, show_maps, show_table

begin_page(COMPARE_BOARD, read_own=read_lineup)
if comparison := reported_comparison(chosen_entries()):
    show_maps(comparison)
    show_table(comparison)
    show_charts(comparison)
write_link(COMPARE_BOARD, **lineup_query())
