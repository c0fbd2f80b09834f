"""Every name that a released manual shows is still there. No other name is promised."""

import inspect
import pkgutil
from configparser import ConfigParser
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import app
from calibad_core import (
    CalibratedAnomalyDetector,
    ContextDetector,
    ExcessMassRanker,
    score,
    stand_apart,
)
from calibad_core.analysis import Settings, analyse
from calibad_core.answer.options import OPTIONS
from calibad_core.data.dataset import select, table_from_frame
from calibad_core.data.examples import EXAMPLES
from calibad_core.evaluation import reliability
from calibad_core.evaluation.baselines import Calibrated
from calibad_core.export import scored_table
from calibad_core.lessons.quantile_control import LESSON
from calibad_core.losses import LSIF, cap_loss

HERE = Path(__file__).parent
NAMES = ConfigParser(allow_no_value=True, delimiters=["="])
NAMES.optionxform = str  # Keeps capitals.
# Each list adds to the one before. Of 9bb2190's names, only those that a340008 kept are promised.
for release in ("a340008", "f439e1f"):
    NAMES.read_string((HERE / release / "names.txt").read_text())


@pytest.fixture(scope="module")
def examples():
    """One object of each kind whose attributes the manual shows."""
    X = np.random.default_rng(0).normal(size=(200, 1))
    table = table_from_frame(pd.DataFrame(X, columns=["flow"]))
    dataset, exhibit = select(table), LESSON.exhibits[1]
    view = exhibit.view()
    shops = pd.read_csv(HERE / "f439e1f" / "shops.csv", parse_dates=["day"])
    return SimpleNamespace(
        births=EXAMPLES["births"],
        calibrated=Calibrated("knn"),
        check=reliability(np.linspace(0.01, 1, 100)),
        context=ContextDetector(["day", "shop"]).fit(shops),
        dataset=dataset,
        detector=CalibratedAnomalyDetector().fit(X),
        exhibit=exhibit,
        found=score(shops, columns="sales", given=["day", "shop"]),
        panel=view.panels[0],
        partially_capped=cap_loss(LSIF(), 0.5, "partial"),
        ranker=ExcessMassRanker().fit(X),
        result=analyse(Settings(data="file"), dataset),
        settings=Settings(),
        table=table,
        verdict=stand_apart(X),
        view=view,
    )


def faults(lines, find):
    """What is wrong with each line, which is `name` or `name(argument, …)`."""
    for line in lines:
        name, _, arguments = line.removesuffix(")").partition("(")
        try:
            found = find(name)
            if arguments:
                inspect.signature(found).bind_partial(**dict.fromkeys(arguments.split(", ")))
        except (AttributeError, ImportError, TypeError) as error:
            yield f"{line}: {error}"


def test_names_can_be_imported_and_take_their_arguments():
    assert list(faults(NAMES["importable"], pkgutil.resolve_name)) == []


def test_objects_keep_their_attributes_and_methods(examples):
    assert list(faults(NAMES["attributes"], lambda name: attrgetter(name)(examples))) == []


def test_score_keeps_its_options():
    assert set(NAMES["options"]) <= OPTIONS


def test_the_scored_table_keeps_its_columns_ahead_of_any_new_ones(examples):
    released = ["day", "shop", "sales", *NAMES["columns"]]
    for table in (scored_table(examples.found.result), examples.found.to_frame()):
        assert list(table.columns[: len(released)]) == released


def test_episodes_keep_their_columns(examples):
    assert set(NAMES["episode columns"]) <= set(examples.found.episodes)


def test_pages_keep_their_addresses():
    # The first tool is the default page, which Streamlit serves at the root.
    pages = {f"/{name}" for name in ("", *app.TOOLS[1:], *app.TITLES)}
    assert set(NAMES["pages"]) <= pages | {route.path for route in app.ROUTES}
