from collections import Counter

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from calibad_core import CalibadError, ExcessMassRanker, excess_mass_curve
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import cell_bias
from tests.evaluation.closed_forms import BEST_EXCESS_MASS

HEAVY = LAWS["heavy_tail"]


@pytest.mark.parametrize(("cell_size", "gap"), [(1, 0.04), ("auto", 0.02)])
def test_held_out_curve_is_near_the_optimum_on_heavy_tails(cell_size, gap):
    ranker = ExcessMassRanker(cell_size).fit(HEAVY.sample(100_000, 0))
    t = np.geomspace(1e-4, 0.02, 30)
    curve = excess_mass_curve(ranker.score_samples, HEAVY.sample(100_000, 1), t)
    assert curve == pytest.approx(BEST_EXCESS_MASS["heavy_tail"](t), abs=gap)
    assert len(ranker.histogram_.cells) < 10_000


def test_matches_the_algorithm_as_written():
    X, queries, side = HEAVY.sample(400, 0), HEAVY.sample(200, 1), 0.5
    densities = {
        cell: count / (400 * side**2) for cell, count in Counter(map(tuple, X // side)).items()
    }
    levels = [max(densities.values())]
    while levels[-1] > min(densities.values()):
        levels.append(levels[-1] / (1 + 1 / 20))
    sets = [{cell for cell, density in densities.items() if density >= t} for t in levels]
    members = np.array([[tuple(cell) in cells for cells in sets] for cell in queries // side])

    ranker = ExcessMassRanker(side).fit(X)
    assert ranker.levels_ == pytest.approx(levels)
    assert ranker.score_samples(queries) == pytest.approx(members @ -np.diff([*levels, 0]))
    for step, cells in enumerate(sets):
        assert set(map(tuple, ranker.nested_set(step) / side)) == cells


def test_chosen_cells_follow_the_units_and_shrink_with_more_rows():
    X = LAWS["gaussian"].sample(30_000, 0)
    few = ExcessMassRanker().fit(X[:300]).cell_size_
    assert ExcessMassRanker().fit(X[:300] * [1000, 1]).cell_size_ == pytest.approx(few * [1000, 1])
    assert (ExcessMassRanker().fit(X).cell_size_ < few).all()


def test_far_rows_and_signed_zeros_find_their_cells():
    ranker = ExcessMassRanker(1).fit([[0.0], [-0.0], [0.5], [1e300]])
    assert ranker.score_samples([[-0.0], [-1e300], [-0.5]]) == pytest.approx([0.75, 0, 0])
    assert ranker.score_samples([[1e300]]) > 0


@pytest.mark.parametrize("side", [0.01, 0.25, 1])
def test_bias_of_a_ramp_is_half_the_side(side):
    assert cell_bias(LAWS["linear"], side) == pytest.approx(side / 2, rel=0.01)


def test_bias_on_heavy_tails_matches_exact_cell_averages():
    X = HEAVY.sample(200_000, 5)
    near = np.floor(np.abs(X))
    averages = np.prod(((1 + near) ** [-2, -1] - (2 + near) ** [-2, -1]) / 2, axis=1)
    expected = 2 * np.mean((1 - averages / HEAVY.pdf(X)).clip(0))
    assert cell_bias(HEAVY, 1) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("cell_size", [0, -1, np.nan, "big", None, [1, 2, 3]])
def test_bad_cell_size_is_named(cell_size):
    with pytest.raises(CalibadError, match="cell_size"):
        ExcessMassRanker(cell_size).fit(HEAVY.sample(20, 0))


@parametrize_with_checks([ExcessMassRanker()])
def test_follows_scikit_learn_conventions(estimator, check):
    check(estimator)
