"""The teaching guide's buttons exist, and its answers are right."""

import re

import numpy as np
import pytest

from calibad_core import CalibratedAnomalyDetector
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import LevelSets
from calibad_core.lessons.parts import MANY_SAMPLES, NEW_SAMPLE
from calibad_core.losses import (
    LINKS,
    LSIF,
    BetaLoss,
    FullyCapped,
    Link,
    SoftCapped,
    Square,
    cap_loss,
    mismatch,
)
from calibad_core.theory import bayes_risk, bayes_scorer, convert_threshold, pointwise_risk, regret
from pages.ui.controls.data import SOURCES
from tests.lessons.catalogue import EXPERIMENTS, FIGURES, GUIDE, LESSONS, PLAN, SHORT_PLAN


def test_the_plan_visits_every_figure_in_order_and_presses_all_its_buttons():
    assert [figure for figure, _ in PLAN] == list(FIGURES)
    for figure, buttons in PLAN:
        name, number = FIGURES[figure]
        exhibit = LESSONS[name].exhibits[number]
        samples = {NEW_SAMPLE, MANY_SAMPLES} if exhibit.spread else set()
        assert set(buttons) - samples == {experiment.label for experiment in exhibit.experiments}


def test_the_one_class_plan_fills_fifty_minutes_with_buttons_that_exist():
    starts, ends, figures, thens = zip(*SHORT_PLAN, strict=True)
    assert (*starts, "50") == ("0", *ends)
    for figure, then in zip(figures, thens, strict=True):
        name, number = FIGURES[figure]
        for label in re.findall(r"\*\*(.+?)\*\*", then):
            assert label == NEW_SAMPLE or EXPERIMENTS[label][0] is LESSONS[name].exhibits[number]


def test_an_exercise_names_its_law_as_the_menu_does():
    (named,) = re.findall(r'In Explore, choose "(.+?)"', GUIDE)
    assert named == SOURCES["spike_1d"]


def test_the_guide_lists_every_lesson_with_its_number():
    listed = re.findall(r"^\| (\d+) \| `/(\w+)`", GUIDE, re.MULTILINE)
    assert listed == [(str(number), name) for number, name in enumerate(LESSONS, 1)]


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


def test_the_algebra_of_regret_links_and_caps():
    u, loss = np.linspace(0.05, 0.95, 19), BetaLoss(2, 1)
    assert bayes_risk(loss, u) == pytest.approx((u - u**3) / 6, abs=1e-4)
    gap = loss.expected(0.5, loss.link(0.8)) - bayes_risk(loss, 0.5)
    assert gap == pytest.approx(0.0315, abs=1e-5)
    assert BetaLoss(0.5, 1).positive(0) == pytest.approx(4 / 3, abs=2e-3)
    assert mismatch(Square(), LINKS["logit"], u) == pytest.approx(1 - 2 * u, abs=1e-6)
    assert mismatch(LSIF(), LINKS["odds"], u) == pytest.approx(u, abs=1e-6)
    assert Link.canonical(LSIF()).score(u) == pytest.approx((1 - u) ** -2 / 2 - 0.5)
    at_cap, at_truth = pointwise_risk(SoftCapped(FullyCapped(LSIF(), 1), 0.1), 3, [1, 3])
    assert at_cap - at_truth == pytest.approx(0.2)


def test_the_algebra_of_backgrounds():
    rng = np.random.default_rng(0)
    x = rng.exponential(size=400_000)
    z = rng.normal(size=len(x))
    depth = x + z**2 / 2  # Minus the log of the joint density, but for a constant.
    edge = np.quantile(depth, 0.95)
    assert edge == pytest.approx(3.91, abs=0.02)
    assert np.mean(x > edge) == pytest.approx(0.02, abs=0.001)
    assert np.mean(z**2 / 2 > edge) == pytest.approx(0.005, abs=0.0005)


def test_the_papers_measure_gives_the_true_density_a_large_regret():
    ramp, capped = LAWS["linear"], cap_loss("lsif", 2 * np.sqrt(0.05))
    assert regret(ramp, capped, bayes_scorer(ramp, LSIF())) == pytest.approx(0.58, abs=0.005)


def test_only_the_uncapped_fit_dips_beside_the_spike():
    law, beside = LAWS["spike_1d"], np.linspace(-0.1, 0.5, 200)[:, None]

    def lowest(capping, seed):
        detector = CalibratedAnomalyDetector(capping=capping, bandwidth=1.3, gamma=0.01)
        return (detector.fit(law.sample(1000, seed)).density(beside) / law.pdf(beside)).min()

    for seed in range(12):
        assert lowest("none", seed) < 0.2 < lowest("partial", seed)
