"""Explore: four live views of one fit."""

from contextlib import suppress

import streamlit as st

from calibad_core.analysis.settings import FILE
from calibad_core.common.errors import CalibadError
from calibad_core.lessons import TITLES
from calibad_core.prose.cautions import cautions
from pages.ui.controls.context import context_line
from pages.ui.controls.reading import reading_account
from pages.ui.controls.sidebar import begin_page
from pages.ui.session.address import write_link
from pages.ui.session.navigation import link
from pages.ui.session.pipeline import EXPLORE_BOARD, current_table, has_rows, reported_result
from pages.ui.session.state import session
from pages.ui.text import show_warnings
from pages.ui.views.details import fit_details
from pages.ui.views.explore import open_in_relief, show_views
from pages.ui.views.findings import other_columns, show_findings
from pages.ui.views.listing import show_list

open_in_relief()
begin_page(EXPLORE_BOARD)
context_line()
result = reported_result()
if has_rows():
    show_views()
if result:
    findings, fit = st.columns([3, 2], gap="medium")
    with findings:
        show_findings(result)
        show_warnings([*cautions(result.question), *result.fit.cautions])
    with fit:
        st.subheader("This fit", anchor=False)
        fit_details(result)
        link("decide", "Check the calibration and make a report →")
        link(next(iter(TITLES)), "New here? Take the lessons →")
    show_list(result, EXPLORE_BOARD)
    other_columns(result)
if session().settings.data == FILE:
    with suppress(CalibadError):
        table = current_table()
        st.subheader("How the file was read", anchor=False)
        reading_account(table)
write_link(EXPLORE_BOARD)
