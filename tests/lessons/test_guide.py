"""The teaching guide's buttons exist, and its answers are right."""

import re
from pathlib import Path

import numpy as np
import pytest

from calibad_core import CalibratedAnomalyDetector
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import LevelSets
from calibad_core.losses import BetaLoss
from calibad_core.theory import convert_threshold
from tests.lessons.catalogue import EXHIBITS, EXPERIMENTS

GUIDE = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")


def test_the_plan_names_real_buttons():
    plan = GUIDE[GUIDE.index("## A 50-minute") : GUIDE.index("## Exercises")]
    named = set(re.findall(r"\*\*(.+?)\*\*", plan))
    assert named
    assert named <= {*EXPERIMENTS, *(exhibit.redraw for exhibit in EXHIBITS.values())}


def test_the_notebook_example_prints_what_it_says(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    exec(code, {})
    assert f"# {capsys.readouterr().out}" in code


def test_the_algebra():
    u = np.linspace(0.01, 0.99, 981)
    assert u[np.argmin(0.8 * (1 - u) ** 3 + 0.2 * u**3)] == pytest.approx(2 / 3, abs=1e-3)
    loss = BetaLoss(2, 1)
    assert loss.positive(loss.link(u)) == pytest.approx(1 / 6 - u**2 / 2 + u**3 / 3, abs=1e-4)
    assert loss.negative(loss.link(u)) == pytest.approx(u**3 / 3, abs=1e-4)
    ramp = LAWS["linear"]
    assert convert_threshold(ramp, q=0.36) == pytest.approx((0.4, 0.36, 0.04), abs=1e-3)
    assert LevelSets.of_law(ramp).excess_mass(2 * u) == pytest.approx((1 - u) ** 2, abs=1e-3)


def test_only_the_uncapped_fit_flags_rows_beside_the_spike():
    rows = LAWS["spike_1d"].sample(1000, 0)
    beside = np.abs(rows[:, 0] - 0.3) < 0.4

    def flagged(capping):
        detector = CalibratedAnomalyDetector(capping=capping, bandwidth=1.3, gamma=0.01)
        return np.sum(detector.fit(rows).train_p_values_[beside] <= 0.05)

    assert flagged("partial") == 0 < flagged("none")
