"""What sessions share: built-in examples' tables and fits, and nothing of a person's."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import streamlit as st

from calibad_core.analysis import Settings, analyse
from calibad_core.analysis.settings import FILE
from calibad_core.data.reader import table_from_frame
from pages.ui.session import shared
from tests.tables import pumps

AUTO = Settings(data="skewed", size=200)
FIXED = AUTO.but(gamma=0.5, bandwidth=0.4)


@pytest.fixture(autouse=True)
def _empty():
    st.cache_resource.clear()


def rows_of(settings):
    return shared.question_on(shared.table_of(settings), settings)


def fitted(settings, start=None):
    return shared.result_of(settings, rows_of(settings), start)


def test_thirty_who_ask_together_get_one_fit_and_each_their_own_decision(monkeypatch):
    monkeypatch.setattr(shared, "analyse", spy := Mock(wraps=analyse))
    levels = np.arange(1, 31) / 200
    with ThreadPoolExecutor(30) as pool:
        results = list(pool.map(lambda level: fitted(AUTO.but(level=level)), levels))
    assert [call.kwargs["start"] for call in spy.call_args_list].count(None) == 1
    assert len({id(result.estimator) for result in results}) == 1
    assert [result.cutoff for result in results] == list(levels)
    assert np.array_equal(results[0].p_values, analyse(AUTO, results[0].reference).p_values)


def test_a_fit_does_not_depend_on_who_asked_first():
    tuned = fitted(AUTO)
    assert fitted(FIXED).tuning is None
    assert fitted(FIXED, tuned).tuning is tuned.tuning
    assert fitted(FIXED.but(seed=1)).question is not tuned.question
    assert fitted(FIXED.but(loss="logistic")).estimator is not fitted(FIXED).estimator


def test_each_context_and_side_has_its_own_shared_fit():
    plain = FIXED.but(data="engel_given_income")
    each = [plain, plain.but(side="low"), plain.but(given="auto")]
    asked = [(x.reference.given.x, x.reference.selection.side) for x in map(fitted, each)]
    assert asked == [(None, "both"), (None, "low"), ("Annual income (francs)", "both")]


@pytest.mark.parametrize("kind", ["file", "drawing", "new rows", "large"])
def test_nothing_outlives_its_session_of(kind):
    settings, rows = FIXED, rows_of(FIXED)
    if kind == "file":
        settings = FIXED.but(data=FILE)
        rows = shared.question_on(table_from_frame(pumps(), "pumps"), settings)
    elif kind == "large":
        settings = FIXED.but(size=shared.MOST_SHARED_ROWS + 1)
        rows = rows_of(settings)
    else:
        own = {"is_drawn": True} if kind == "drawing" else {"new": rows.reference}
        rows = replace(rows, **own)
    result = shared.result_of(settings, rows, fitted(FIXED))
    fitted(FIXED.but(gamma=2), result)  # Back on the example, which is shared.
    held = weakref.ref(rows), weakref.ref(result.estimator)
    del rows, result
    gc.collect()
    assert [each() for each in held] == [None, None]


def test_old_fits_are_let_go():
    first = weakref.ref(fitted(FIXED).estimator)
    gc.collect()
    assert first() is not None
    for number in range(shared.MOST_FITS):
        fitted(FIXED.but(gamma=1 + number))
    gc.collect()
    assert first() is None
