"""Compare: calibad beside other methods, on the session's data."""

from pages.ui.compare_controls import chosen_entries, reported_comparison
from pages.ui.compare_views import show_charts, show_maps, show_table
from pages.ui.sidebar import begin_page
from pages.ui.state import write_link

begin_page()
if comparison := reported_comparison(chosen_entries()):
    show_maps(comparison)
    show_table(comparison)
    show_charts(comparison)
write_link()
