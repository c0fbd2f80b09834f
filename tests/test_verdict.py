import numpy as np
import pandas as pd
import pytest
from scipy import stats

from calibad_core.common.errors import CalibadError
from calibad_core.verdict import groups_among, groups_apart, stand_apart
from calibad_core.verdict.tail import Tail


def normal(rows, columns=2, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def named(verdict):
    return {*verdict.rows, *verdict.doubtful}


CLEAN = {
    "normal": lambda rng, n: rng.normal(size=(n, 2)),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "uniform": lambda rng, n: rng.random(3 * n),
    "Pareto": lambda rng, n: rng.pareto(1.5, n),
    "stored five times": lambda rng, n: rng.normal(size=n).repeat(5),
    "rounded": lambda rng, n: rng.normal(size=(n, 2)).round(),
    "counts": lambda rng, n: rng.poisson(0.3, n),
    "logged counts": lambda rng, n: np.log1p(rng.poisson(3, n)),
    "mostly zero": lambda rng, n: rng.gamma(5, size=n) * (rng.random(n) < 0.15),
}


@pytest.mark.parametrize("rows", [30, 300])
@pytest.mark.parametrize("draw", CLEAN.values(), ids=CLEAN)
@pytest.mark.slow
def test_clean_tables_seldom_get_a_verdict(draw, rows):
    rng = np.random.default_rng(rows)
    clear = sum(stand_apart(draw(rng, rows)).grade == "clearly" for _ in range(50))
    assert clear <= stats.binom.ppf(0.95, 50, 0.05)


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(("rows", "far"), [(1000, 1), (200, 10), (1000, 80), (20_000, 1600)])
@pytest.mark.slow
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
    grades = [stand_apart(X, p_value * factor).grade for factor in (1.01, 0.5, 1e-4)]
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


@pytest.mark.parametrize("shape", [0, 0.5])
def test_a_gap_s_chance_is_uniform_under_the_right_bend(shape):
    """SciPy's Pareto values over a threshold u have the bend ξ / (1 + ξu)."""
    chances = []
    for ordered in -np.sort(-stats.genpareto(shape).rvs((1000, 60), random_state=0)):
        tail = Tail(ordered[30], ordered[2:30] - ordered[30], censored=2)
        chances.append(tail.chance_of_gap(ordered[1], shape / (1 + shape * tail.start)))
    assert stats.kstest(chances, "uniform").pvalue > 0.01


@pytest.mark.parametrize("rows", [12, 500, 730, 1100, 1700, 4000])
def test_evenly_spaced_values_get_nothing(rows):
    assert stand_apart(np.arange(rows) / 10).grade == "nothing"


def test_an_error_in_each_column_is_named_beside_a_long_tail():
    X = normal(1000)
    X[:, 0] = np.exp(X[:, 0])
    X[0, 0], X[1, 1] = 2000, 8
    assert set(stand_apart(X).rows) == {0, 1}


@pytest.mark.parametrize(("rows", "far"), [(200, 40), (25, 5), (1000, 300)])
def test_rows_in_other_units_are_one_second_group(rows, far):
    X = 70 + 10 * normal(rows, 1)
    X[:far] *= 1000
    verdict = stand_apart(X)
    assert (set(verdict.rows), verdict.ground) == (set(range(far)), "second group")
    assert [set(group) for group in groups_apart(X)] == [set(range(far))]


def test_two_ordinary_clusters_get_nothing():
    tables = [normal(300, 1, seed) + 8 * (np.arange(300) < 75)[:, None] for seed in range(20)]
    assert sum(stand_apart(X).grade != "nothing" for X in tables) <= 1


@pytest.mark.slow
def test_rows_between_two_clusters_do_not_make_a_long_tail_look_short():
    rng, clear, found = np.random.default_rng(0), 0, 0
    for _ in range(30):
        X = np.r_[rng.gumbel(size=21_000), 9 + 0.4 * rng.standard_t(4, 9000)]
        clear += stand_apart(X).grade == "clearly"
        found += 0 in stand_apart(np.r_[20, rng.normal(size=5000), rng.normal(40, 1, 4000)]).rows
    assert clear <= stats.binom.ppf(0.95, 30, 0.1)
    assert found == 30


def test_a_scatter_round_a_cloud_is_named_though_it_leaves_no_gap():
    named_rows, false_verdicts = [], 0
    for seed in range(30):
        X, angles = normal(1000, seed=seed), np.random.default_rng(seed).uniform(0, 7, 8)
        false_verdicts += stand_apart(X).grade != "nothing"
        X[:8] = (np.linspace(4, 4.8, 8) * [np.cos(angles), np.sin(angles)]).T
        named_rows.append(stand_apart(X).named)
    assert sum(len(rows) >= 4 for rows in named_rows) >= 20
    assert np.mean(np.concatenate(named_rows) < 8) >= 0.85
    assert false_verdicts <= 2


def test_a_repeated_code_is_a_group_apart():
    fives = np.r_[np.full(12, 5000.0), np.full(1000, 5.0)][:, None]
    weights = np.r_[np.full((12, 1), 999.0), 70 + 10 * normal(200, 1)]
    for X in (fives, weights):
        verdict = stand_apart(X)
        assert named(verdict) == set(range(12))
        assert verdict.distance[0] > 5
        for groups in (groups_apart(X), groups_among(X, verdict)):
            assert [set(group) for group in groups] == [set(range(12))]
    assert groups_apart(normal(1000)) == []


def test_neighbours_in_a_long_tail_are_no_group_apart():
    X = np.exp(normal(500, 1))
    X[:3, 0] = 40, 41, 42
    assert {0, 1, 2} <= set(stand_apart(X).doubtful)
    assert groups_apart(X) == []


def test_a_row_off_a_curved_ridge_and_a_negative_income_are_named():
    for seed in range(5):
        x, noise = normal(500, seed=seed).T
        x[0], noise[0] = 0.3, 30
        assert 0 in stand_apart(np.c_[x, x**2 + 0.03 * noise]).named
        assert 0 in stand_apart(np.r_[-500, np.exp(10 + 0.8 * x)]).named


@pytest.mark.parametrize(
    "usual", [[3, 4] * 15, [0] * 185 + [1] * 14, [8] * 10, [0] * 25 + [1, 1, 2, 3, 4]]
)
def test_a_spike_among_few_values_stands_clearly_apart(usual):
    verdict = stand_apart([5000, *usual])
    assert list(verdict.rows) == [0]
    assert verdict.distance.argmax() == 0 < verdict.distance[0]


@pytest.mark.parametrize("rows", [200, 5000])
def test_order_and_copies_change_nothing(rows):
    X = normal(rows) ** 3
    X[:3] += 300
    plain, order = stand_apart(X), np.random.default_rng(1).permutation(rows)
    shuffled, copied = stand_apart(X[order]), stand_apart(X.repeat(5, axis=0))
    assert set(order[shuffled.named]) == named(plain) == set(copied.named // 5) >= {0, 1, 2}
    assert len(copied.named) == 5 * len(plain.named)
    assert shuffled.p_value == plain.p_value
    assert copied.p_value == pytest.approx(plain.p_value, rel=1e-6)
    assert np.array_equal(shuffled.distance, plain.distance[order])


def test_new_rows_columns_are_matched_by_name():
    frame = pd.DataFrame(normal(300) + np.array([0, 100]), columns=["a", "b"])
    verdict, new = stand_apart(frame), pd.DataFrame({"id": "x", "b": [100, 100], "a": [0, 50]})
    assert list(verdict.of_new_rows(new).rows) == [1]
    assert verdict.distance_of(new)[0] == 0
    with pytest.raises(CalibadError, match="same name"):
        verdict.of_new_rows(new.rename(columns={"a": "c"}))
    with pytest.raises(CalibadError, match="masked"):
        verdict.of_new_rows(np.ma.masked_greater(normal(20), 1))


@pytest.mark.parametrize(
    ("X", "level", "words"),
    [
        (normal(9), 0.05, "at least 10 rows"),
        (normal(50, 3), 0.05, "1 or 2 columns"),
        ([np.nan] * 20, 0.05, "NaN"),
        (["a"] * 20, 0.05, "must be numbers"),
        (np.ma.masked_greater(normal(50), 1), 0.05, "masked"),
        (normal(50), 5, "level must be"),
    ],
)
def test_bad_input_names_its_cause(X, level, words):
    with pytest.raises(CalibadError, match=words):
        stand_apart(X, level)
