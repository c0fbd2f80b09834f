import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from calibad_core import CalibadError, CalibadWarning, excess_mass_curve, mass_volume_curve
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import LevelSets
from tests.evaluation.closed_forms import BEST_EXCESS_MASS

PRICES = np.geomspace(1e-5, 0.15, 25)
GAUSSIAN = LAWS["gaussian"]
UNIT_SQUARE = [(0, 1), (0, 1)]
UNIFORM = np.random.default_rng(0).random((2000, 2))


def nearness(X):
    return -np.square(X).sum(axis=1)


@pytest.mark.parametrize("name", BEST_EXCESS_MASS)
@pytest.mark.parametrize("reach", [None, 1e3, 1e7])
def test_excess_mass_matches_closed_form_in_any_box(name, reach):
    law = LAWS[name]
    bounds = reach and [(-reach, reach)] * law.dim
    curve = excess_mass_curve(law.pdf, law.sample(50_000, 0), PRICES, bounds=bounds)
    assert curve == pytest.approx(BEST_EXCESS_MASS[name](PRICES), abs=0.01)


@pytest.mark.parametrize("name", BEST_EXCESS_MASS)
def test_optimal_curve_matches_closed_form(name):
    curve = LevelSets.of_law(LAWS[name]).excess_mass(PRICES)
    assert curve == pytest.approx(BEST_EXCESS_MASS[name](PRICES), abs=1e-3)


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_choosing_q_reads_the_cap_off_the_optimal_curve(law):
    best, density = LevelSets.of_law(law), law.pdf(law.sample(100_000, 0))
    for q in (0.05, 0.3):
        alpha = best.price_at(1 - q)
        assert best.excess_mass(alpha) == pytest.approx(1 - q)
        assert np.minimum(1, alpha / density).mean() == pytest.approx(q, abs=0.003)


def test_best_miss_rates_on_the_two_gaussians():
    volumes = LevelSets.of_law(LAWS["two_gaussians"]).mass_volume([0.95, 0.8, 0.5])
    assert volumes / 36**2 == pytest.approx([0.078, 0.040, 0.014], abs=1e-3)


@pytest.mark.parametrize("dim", [1, 2, 3, 6])
def test_mass_volume_is_that_of_a_ball(dim):
    X, masses = np.random.default_rng(0).standard_normal((40_000, dim)), [0.5, 0.9]
    ball = (np.pi * stats.chi2.ppf(masses, dim)) ** (dim / 2) / special.gamma(dim / 2 + 1)
    assert mass_volume_curve(nearness, X, masses) == pytest.approx(ball, rel=0.04)


@pytest.mark.parametrize("bounds", [None, [(-5, 5), (-13, 13)]])
def test_a_thin_ridge_is_measured(bounds):
    shear = np.array([[1, 2.5], [0, 0.02]])
    X = GAUSSIAN.sample(20_000, 0) @ shear
    volume = mass_volume_curve(lambda x: nearness(x @ np.linalg.inv(shear)), X, 0.9, bounds)
    assert volume == pytest.approx(0.02 * 2 * np.pi * np.log(10), rel=0.1)


def test_a_worse_score_has_worse_summaries():
    best = LevelSets.of_law(GAUSSIAN)
    worse = LevelSets.of_law(GAUSSIAN, lambda X: nearness(X - 0.7))
    masses = np.linspace(0.88, 0.98, 101)
    assert best.tail_volume() == pytest.approx(-2 * np.pi * np.log1p(-masses).mean(), rel=0.01)
    exact = BEST_EXCESS_MASS["gaussian"](np.linspace(1e-9, 0.02, 999)).mean()
    assert best.tail_excess_mass(0.02) == pytest.approx(exact, abs=1e-3)
    assert worse.tail_volume() > 1.1 * best.tail_volume()
    assert worse.tail_excess_mass(0.02) < exact - 0.01


def test_tied_rows_enter_together():
    flat = LevelSets.measure(lambda X: np.zeros(len(X)), UNIFORM, UNIT_SQUARE)
    assert flat.excess_mass([0, 0.25, 3]) == pytest.approx([1, 0.75, 0])
    assert flat.mass_volume([0, 0.1, 1]) == pytest.approx([0, 1, 1])
    step = LevelSets.measure(lambda X: X[:, 0] < 0.3, UNIFORM, UNIT_SQUARE)
    assert step.mass_volume([0.01, 0.25, 0.4]) == pytest.approx([0.3, 0.3, 1], abs=1e-3)


def test_an_atom_is_mass_without_volume():
    X = np.concatenate([UNIFORM, np.full((2000, 2), 1 / 3)])
    sets = LevelSets.measure(lambda x: (x == 1 / 3).all(axis=1), X, UNIT_SQUARE)
    assert sets.excess_mass(1e9) == 0.5
    assert sets.mass_volume(0.5) == 0
    assert sets.price_at(0.4) == np.inf


def test_only_the_order_of_scores_counts():
    X = GAUSSIAN.sample(1000, 0)
    curve = excess_mass_curve(nearness, X, PRICES)
    assert excess_mass_curve(GAUSSIAN.pdf, X, PRICES) == pytest.approx(curve)
    flipped = excess_mass_curve(lambda x: -nearness(x), X, PRICES, higher_is_ordinary=False)
    assert flipped == pytest.approx(curve)


def test_a_table_is_scored_under_its_column_names():
    table = pd.DataFrame(UNIFORM, columns=["width", "height"])
    volume = mass_volume_curve(lambda rows: rows["height"], table, 0.5, UNIT_SQUARE)
    assert volume == pytest.approx(1 - table["height"].median(), abs=1e-3)


def test_a_hovered_point_finds_its_set():
    sets = LevelSets.measure(nearness, GAUSSIAN.sample(20_000, 0))
    index = sets.index_at_score(nearness(np.array([[1.0, 0]])))
    assert sets.volumes[index] == pytest.approx(np.pi, rel=0.01)
    assert sets.masses[index] == pytest.approx(1 - np.exp(-0.5), abs=0.01)


def test_rows_outside_the_bounds_are_in_no_set():
    sets = LevelSets.measure(nearness, UNIFORM, [(0, 0.5), (0, 1)])
    assert sets.excess_mass(0) == np.mean(UNIFORM[:, 0] <= 0.5)
    assert sets.mass_volume(0.9) == np.inf


def test_sampled_volumes_follow_the_seed():
    X = np.random.default_rng(0).standard_normal((500, 4))
    first, again, other = (mass_volume_curve(nearness, X, 0.9, random_state=s) for s in (0, 0, 1))
    assert first == again != other


def test_too_many_columns_to_sample_gives_a_warning():
    X = np.random.default_rng(0).standard_normal((500, 40))
    with pytest.warns(CalibadWarning, match="unreliable"):
        mass_volume_curve(nearness, X, 0.9, points=1024)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": lambda X: np.full(len(X), np.nan)}, "NaN"),
        ({"score": lambda X: X}, "one number"),
        ({"X": [1, 2]}, "shape"),
        ({"t": -1}, "0 or more"),
        ({"bounds": [(0, 1)]}, "bounds must"),
        ({"bounds": [(5, 6), (5, 6)]}, "No row"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(CalibadError, match=message):
        excess_mass_curve(**{"score": nearness, "X": UNIFORM, "t": 0.1, **change})
