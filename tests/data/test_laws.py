import pickle

import numpy as np
import pytest

from calibad_core import CalibadError
from calibad_core.data.laws import LAWS

every_law = pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)


@every_law
def test_density_integrates_to_one(law):
    points, volumes = law.quadrature()
    assert law.pdf(points) @ volumes == pytest.approx(1, abs=2e-4)


@every_law
def test_sampler_matches_density(law):
    X = law.sample(50_000, 0)
    points, volumes = law.quadrature()
    masses = law.pdf(points) * volumes
    slope = np.array([1, 0.7])[: law.dim]
    for statistic in (
        law.pdf,
        lambda rows: rows @ slope,
        lambda rows: rows @ (slope * [-1, 1][-law.dim :]),
    ):
        shares = [0.02, 0.2, 0.5, 0.8, 0.98]
        on_cells = statistic(points)
        found = [masses[on_cells <= edge].sum() for edge in np.quantile(statistic(X), shares)]
        assert found == pytest.approx(shares, abs=0.008)


@every_law
def test_box_shows_most_rows_and_bounds_hold_all(law):
    X = law.sample(5000, 1)
    low, high = np.transpose(law.box)
    assert ((low <= X) & (high >= X)).all(axis=1).mean() > 0.95
    if law.bounds:
        ((low, high),) = law.bounds
        assert low <= X.min() < X.max() <= high
        assert law.pdf([[low - 0.1]]) == 0


@every_law
def test_seed_fixes_the_sample_even_after_pickling(law):
    again = pickle.loads(pickle.dumps(law)).sample(20, np.random.default_rng(3))
    assert np.array_equal(law.sample(20, 3), again)
    assert not np.array_equal(law.sample(20, 4), again)


def test_the_papers_densities():
    assert LAWS["heavy_tail"].pdf([[-1, 2]]) == pytest.approx(0.5 / 2**3 / 3**2)
    assert LAWS["linear"].pdf([[0.3]]) == pytest.approx(0.6)
    assert LAWS["arcsine"].pdf([[0.5]]) == pytest.approx(2 / np.pi)
    assert LAWS["two_gaussians"].pdf([[-5, 0]]) == pytest.approx(0.8 / (6 * np.pi))


def test_more_contamination_only_replaces_further_rows():
    law = LAWS["ring"]
    few, few_planted = law.contaminated(1000, 0, 0.02)
    many, planted = law.contaminated(1000, 0, 0.3)
    assert (few_planted.sum(), planted.sum()) == (20, 300)
    assert np.array_equal(many[~planted], law.sample(1000, 0)[~planted])
    assert np.array_equal(many[few_planted], few[few_planted])
    assert many[planted].std(axis=0) == pytest.approx(3.6 / np.sqrt(12), rel=0.1)


def test_bad_input_is_named():
    with pytest.raises(CalibadError, match="shape"):
        LAWS["ring"].pdf([1, 2])
    with pytest.raises(CalibadError, match="contamination"):
        LAWS["ring"].contaminated(10, 0, 5)
