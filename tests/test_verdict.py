import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

from calibad_core.errors import CalibadError
from calibad_core.verdict import Tail, stand_apart


def normal(rows, columns=2, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def named(verdict):
    return {*verdict.rows, *verdict.doubtful}


CLEAN = {
    "normal": lambda rng, n: rng.normal(size=(n, 2)),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "rounded": lambda rng, n: rng.normal(size=(n, 2)).round(),
    "counts": lambda rng, n: rng.poisson(0.3, n),
    "logged counts": lambda rng, n: np.log1p(rng.poisson(3, n)),
    "mostly zero": lambda rng, n: rng.gamma(5, size=n) * (rng.random(n) < 0.15),
}


@pytest.mark.parametrize("rows", [30, 300])
@pytest.mark.parametrize("draw", CLEAN.values(), ids=CLEAN)
def test_clean_tables_seldom_get_a_verdict(draw, rows):
    rng = np.random.default_rng(rows)
    clear = sum(stand_apart(draw(rng, rows)).grade == "clearly" for _ in range(50))
    assert clear <= stats.binom.ppf(0.95, 50, 0.05)


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(("rows", "far"), [(1000, 1), (200, 10), (1000, 80), (20_000, 1600)])
def test_far_rows_and_far_groups_are_found(rows, far, columns):
    hits = 0
    for seed in range(10):
        X = normal(rows, columns, seed)
        X[:far] = X[:far] / 4 + 8 / columns**0.5
        hits += set(stand_apart(X).rows) >= set(range(far))
    assert hits >= 9


def test_a_wild_row_does_not_hide_a_nearer_group():
    X = normal(500)
    X[0], X[1:6] = 1e9, X[1:6] / 10 + 12
    verdict = stand_apart(X)
    assert verdict.rows[0] == 0
    assert set(verdict.rows) == set(range(6))
    assert verdict.p_value < 1e-4


def test_one_column_s_long_tail_does_not_hide_a_row_far_out_in_the_other():
    found = np.zeros(2)
    for seed in range(20):
        X = normal(1000, seed=seed)
        X[:, 0] = np.exp(X[:, 0])
        reference = stand_apart(X[500:])
        X[7] = 1, 9
        found += [7 in named(each) for each in (stand_apart(X), reference.of_new_rows(X[:100]))]
    assert min(found) >= 18


def test_a_constant_column_is_no_obstacle():
    X = np.c_[np.r_[normal(200, 1)[:, 0], 30], np.ones(201)]
    assert list(stand_apart(X).rows) == [200]


def test_a_row_off_an_exact_line_or_inside_a_ring_stands_apart():
    along = np.random.default_rng(0).uniform(0, 2 * np.pi, 500)
    ring = np.c_[np.cos(along), np.sin(along)] + normal(500) / 50
    for X, odd in ((np.c_[along, 2.5 * along], (2, 10)), (ring, (0, 0))):
        X[7] = odd
        assert list(stand_apart(X).rows) == [7]


def test_units_offsets_and_frames_change_nothing():
    X = normal(300)
    X[5] = 9
    plain, moved = stand_apart(X), stand_apart(pd.DataFrame(X * [1000, 1] + [1.7e9, 0]))
    assert list(plain.rows) == list(moved.rows) == [5]
    assert moved.distance == pytest.approx(plain.distance, abs=1e-4)
    assert np.mean(plain.distance == 0) > 0.6


def test_among_equal_rows_a_lone_other_is_named():
    assert named(stand_apart(np.r_[np.zeros(99), 5000])) == {99}
    assert stand_apart(np.ones(50)).grade == "nothing"
    assert stand_apart(np.arange(100) % 10 == 0).grade == "nothing"
    assert named(stand_apart(np.ones(500)).of_new_rows([1, 2])) == {1}


def test_a_wild_value_is_found_among_mostly_zeros():
    rng = np.random.default_rng(0)
    X = rng.exponential(size=1000) * (rng.random(1000) < 0.1)
    X[3] = 100
    assert list(stand_apart(X).rows) == [3]


def test_the_level_sorts_rows_into_grades():
    X = np.r_[normal(60, 1)[:, 0], 7]
    p_value = stand_apart(X).p_value
    grades = [stand_apart(X, p_value * factor).grade for factor in (1.01, 0.5, 0.3)]
    assert grades == ["clearly", "may", "nothing"]


@pytest.mark.parametrize("columns", [1, 2])
def test_distances_of_a_large_table_equal_those_of_its_parts(columns):
    X = normal(70_000, columns)
    verdict = stand_apart(X)
    parts = np.concatenate([verdict.distance_of(part) for part in np.split(X, 70)])
    assert verdict.distance == pytest.approx(parts)


def test_new_rows_get_distances_and_can_all_stand_apart():
    verdict = stand_apart(50 + 5 * normal(500, 1))
    inside, near, far = verdict.distance_of([50, 64, 9994])
    assert inside == 0 < near < 2
    assert far == pytest.approx(9940 / 5, rel=0.15)
    assert list(verdict.of_new_rows([50, 64, 9994, 200]).rows) == [2, 3]
    assert len(verdict.of_new_rows(150 + normal(300, 1)).rows) == 300
    assert verdict.of_new_rows(50 + 5 * normal(300, 1, seed=1)).grade == "nothing"


def test_only_a_heavy_tail_gets_the_note():
    rng = np.random.default_rng(0)
    assert sum(bool(stand_apart(rng.standard_cauchy(1000)).note) for _ in range(10)) >= 9
    assert not any(stand_apart(rng.normal(size=1000)).note for _ in range(10))


def test_the_tail_agrees_with_a_posterior_on_a_plain_grid():
    ordered = np.sort(stats.genpareto(0.2).rvs(200, random_state=0))[::-1]
    tail = Tail.under(ordered, 2)
    shape, scale = np.meshgrid(np.linspace(0.002, 1.5, 150), np.geomspace(0.3, 4, 150))
    law = stats.genpareto(shape[..., None], tail.start, scale[..., None])
    foot, top = law.logsf(ordered[2])[..., 0], law.logsf(ordered[2] + 4)[..., 0]
    prior = np.log(np.exp(-shape / 0.15) + np.exp(-3 - shape))
    posterior = softmax(law.logpdf(ordered[2:100]).sum(axis=-1) + 2 * foot + prior)
    expected = np.sum(posterior * np.exp(2 * (top - foot)))
    assert tail.chance(ordered[2] + 4, ordered[2], 2) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("X", "level", "words"),
    [
        (normal(9), 0.05, "at least 10 rows"),
        (normal(50, 3), 0.05, "1 or 2 columns"),
        ([np.nan] * 20, 0.05, "NaN"),
        (["a"] * 20, 0.05, "must be numbers"),
        (normal(50), 5, "level must be"),
    ],
)
def test_bad_input_names_its_cause(X, level, words):
    with pytest.raises(CalibadError, match=words):
        stand_apart(X, level)
