"""The guided fit: its mixtures, its objective, and the choice between it and the paper's fit."""

import pickle

import cvxpy as cp
import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.mixture import GaussianMixture

from calibad_core import CalibadError, CalibratedAnomalyDetector
from calibad_core.analysis import Settings, analyse, preview
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.calibration.splitting import CROSS, PLANS, Splitter
from calibad_core.data.laws import LAWS
from calibad_core.evaluation import wrongly_flagged_share
from calibad_core.fitting import groundwork
from calibad_core.fitting.guide import Blend, Chart
from calibad_core.fitting.mixtures import fit_mixtures, membership
from calibad_core.fitting.model import Preview
from calibad_core.losses import LOSSES
from calibad_core.question import question_of
from calibad_core.scaling import Scaling

MOONS = LAWS["moons"]
X = MOONS.sample(600, 0)


def guided(**parameters):
    return CalibratedAnomalyDetector(guide="mixture", **parameters)


def mesh(low, high, nodes=250):
    sides = [np.linspace(a, b, 2 * nodes + 1)[1::2] for a, b in zip(low, high, strict=True)]
    points = np.reshape(np.meshgrid(*sides), (len(sides), -1)).T
    return points, np.prod(np.subtract(high, low)) / len(points)


@pytest.fixture(scope="module")
def laid():
    return groundwork.Groundwork.of(X, guided().terms_for(X, "xy"))


@pytest.fixture(scope="module")
def first():
    """Later fits of the same rows take their guide from this one."""
    return guided().fit(X)


def test_em_finds_the_mixture_that_scikit_learn_finds():
    rng, sizes = np.random.default_rng(0), np.array([1, 2])
    rows = np.vstack(
        [rng.normal(size=(2000, 2)) @ [[1, 0.5], [0, 0.6]], rng.normal(5, 0.5, (900, 2))]
    )
    (coefficients,) = fit_mixtures([rows], sizes, 0.95, rng)
    found = Blend(Chart(Scaling.identity(2)), coefficients, membership(sizes))(rows, None)
    expected = np.exp(GaussianMixture(2, random_state=0).fit(rows).score_samples(rows))
    assert np.median(np.abs(found[1] / expected - 1)) < 0.01
    single = multivariate_normal(rows.mean(axis=0), np.cov(rows.T)).pdf(rows)
    assert np.median(np.abs(found[0] / single - 1)) < 0.02


@pytest.mark.parametrize("bounds", [None, [(0, None), (0, 6)]], ids=str)
def test_the_guide_is_a_density_even_on_bent_columns_and_inside_bounds(bounds):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.exponential(size=800), 6 * rng.beta(1, 2, size=800)])
    detector = guided(capping="none", gamma=1e5, bandwidth=1, bounds=bounds).fit(rows)
    points, volume = mesh([-2, -3], [14, 9], 400)
    assert detector.density(points).sum() * volume == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("loss", ["lsif", "logistic"])
def test_it_minimises_the_risk_about_the_guide(loss):
    """Against a general convex solver on the unbinned rows, given the same guide."""
    rows, alpha, gamma, width = LAWS["spike_1d"].sample(300, 0), 0.2, 0.05, 0.6
    rows, (nodes, cell) = rows / rows.std(), mesh([-5], [5], 200)
    shared = {"alpha": alpha, "bandwidth": width, "standardize": False, "calibration": None}
    trusting = guided(loss=loss, gamma=1e5, **shared).fit(rows)
    fitted = guided(loss=loss, gamma=gamma, **shared).fit(rows)

    def kernel(A):
        return np.exp(-np.square(A - nodes.T) / (2 * width**2)) / np.sqrt(2 * np.pi * width**2)

    # μ gives the box of ±3 mass 1, so densities and the kernel are 6 times their Lebesgue values.
    values, vectors = np.linalg.eigh(6 * kernel(nodes))
    basis = vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
    weights, link = cp.Variable(basis.shape[1]), LOSSES[loss].ratio_link
    at_rows, at_nodes = (
        link(6 * trusting.density(A).clip(1e-6)) + 6 * kernel(A) @ basis @ weights
        for A in (rows, nodes)
    )
    capped = cp.minimum(at_rows, link(6 * alpha))
    positive = -capped if loss == "lsif" else cp.logistic(-capped)
    negative = cp.square(at_nodes) / 2 if loss == "lsif" else cp.logistic(at_nodes)
    risk = cp.mean(positive) + cp.sum(negative) * cell / 6 + gamma / 2 * cp.sum_squares(weights)
    cp.Problem(cp.Minimize(risk)).solve(solver="CLARABEL", max_step_fraction=0.8)
    exact = np.minimum(LOSSES[loss].density(at_nodes.value) / 6, alpha)
    error, departure = (np.abs(x.density(nodes) - exact).mean() for x in (fitted, trusting))
    assert error < 0.01 * alpha
    assert error < departure / 2


@pytest.mark.parametrize("loss", LOSSES)
def test_alpha_q_and_tail_mass_name_one_fit_and_q_is_its_area(laid, loss):
    fixed = {"loss": loss, "gamma": 0.3, "bandwidth": 0.8}
    by_q = guided(q=0.5, **fixed).fit_quietly(X, laid)
    points, volume = mesh(*np.transpose(MOONS.box), 150)
    assert by_q.density(points).sum() * volume == pytest.approx(0.5, rel=0.03)
    assert by_q.tail_mass_ == pytest.approx(np.mean(by_q.density(X) < 0.9 * by_q.alpha_), abs=0.002)
    for threshold in ({"alpha": by_q.alpha_}, {"tail_mass": by_q.tail_mass_}):
        other = guided(**threshold, **fixed).fit_quietly(X, laid)
        assert other.q_ == pytest.approx(0.5, rel=0.04)


def test_the_loss_and_gamma_still_change_the_picture():
    points, _ = mesh(*np.transpose(MOONS.box), 100)

    def moves(rows):
        laid = groundwork.Groundwork.of(rows, guided().terms_for(rows, "xy"))
        usual = guided().fit_quietly(rows, laid)
        for changes in ({"loss": "logistic"}, {"gamma": 0.001, "bandwidth": usual.bandwidth_}):
            other = guided(alpha=usual.alpha_, **changes).fit_quietly(rows, laid)
            yield np.abs(other.density(points) - usual.density(points)).max() / usual.alpha_

    by_loss, by_gamma = np.mean([[*moves(MOONS.sample(len(X), x))] for x in range(4)], axis=0)
    assert by_loss > 0.03
    assert by_gamma > 0.1


@pytest.mark.parametrize("guide", ["mixture", None])
@pytest.mark.parametrize("loss", ["square", "logistic"])
@pytest.mark.usefixtures("rows_as_given")
def test_no_row_shapes_the_model_of_its_own_fold(guide, loss):
    """Four rows of one fold leave a bump in every model but that fold's."""
    rows = np.random.default_rng(0).normal(size=(300, 1))
    folds = Splitter(300).deal(CROSS).of_row
    moved = rows.copy()
    moved[np.flatnonzero(folds == 0)[:4]] = [[2.4], [2.45], [2.5], [2.55]]
    fixed = {"alpha": 0.3, "gamma": 1e-3, "bandwidth": 0.2, "standardize": False, "guide": guide}
    before, after = (
        CalibratedAnomalyDetector(loss, **fixed).fit(A).model_.scorer.scores(np.array([[2.47]]))
        for A in (rows, moved)
    )
    changes = np.abs(after - before).ravel()
    assert changes[0] < changes[1:].min() / 10


@pytest.mark.parametrize("method", ["cross", "split"])
@pytest.mark.usefixtures("rows_as_given")
def test_the_level_holds_with_bounds(method):
    """Against the true density, calibrated on the same rows, which takes out their luck."""
    gaps, calibrating = [], (Splitter(400).deal(PLANS[method]).of_row == 0) | (method == "cross")
    for seed in range(8):
        rows = np.random.default_rng(seed).exponential(size=(3400, 2))
        detector = guided(bounds=[(0, None)] * 2, calibration=method, gamma=0.3, bandwidth=1)
        flagged = detector.fit(rows[:400]).predict(rows[400:]) == -1
        edge = np.sort(rows[:400][calibrating].sum(axis=1))[-calibrating.sum() // 20]
        gaps.append(flagged.mean() - np.mean(rows[400:].sum(axis=1) > edge))
    assert abs(np.mean(gaps)) < 0.008


@pytest.mark.slow
def test_the_guide_flags_fewer_wrong_rows_than_the_paper_or_a_plain_mixture():
    wrong = []
    for seed in range(6):
        rows, fresh = MOONS.sample(1000, seed), MOONS.sample(5000, 100 + seed)
        mixtures = (GaussianMixture(size, random_state=0).fit(rows) for size in (6, 9, 12))
        models = (
            CalibratedAnomalyDetector().fit(rows),
            CalibratedAnomalyDetector(guide=None).fit(rows),
            min(mixtures, key=lambda mixture: mixture.bic(rows)),
        )
        wrong.append(
            [wrongly_flagged_share(x.score_samples(fresh), MOONS.pdf(fresh)) for x in models]
        )
    own, paper, mixture = np.mean(wrong, axis=0)
    assert own < 0.85 * min(paper, mixture)


def test_auto_keeps_the_papers_fit_where_mixtures_cannot_follow_or_smoothing_is_fixed():
    rng = np.random.default_rng(0)
    comb = (100 * rng.integers(50, size=2000) + rng.normal(size=2000))[:, None]
    assert CalibratedAnomalyDetector().fit(comb).guide_ is None
    assert CalibratedAnomalyDetector().fit(X).guide_ == "mixture"
    for fixed in ({"gamma": 0.1}, {"bandwidth": 0.3}):
        auto, paper = (CalibratedAnomalyDetector(guide=x, **fixed).fit(X) for x in ("auto", None))
        assert auto.guide_ is None
        np.testing.assert_array_equal(auto.train_p_values_, paper.train_p_values_)


def test_what_cannot_be_guided_says_so():
    with pytest.raises(CalibadError, match="needs the grid solver"):
        guided(solver="absorbed").fit(X)
    with pytest.raises(CalibadError, match="Choose 'auto', 'mixture', None"):
        CalibratedAnomalyDetector(guide="smooth").fit(X)


def test_a_pickle_holds_no_maps(first):
    size = len(pickle.dumps(first))
    first.p_values(mesh(*np.transpose(MOONS.box))[0])
    assert len(pickle.dumps(first)) == size
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(first)).p_values(X), first.p_values(X))


def test_a_drag_never_refits_the_guide_and_ends_where_a_cold_start_does(monkeypatch):
    settings = Settings(guide="auto", size=400)
    rows = question_of(chosen_rows(sample_table(settings), settings))
    moved = settings.but(guide="mixture", gamma=0.05, bandwidth=0.7, loss="logistic", q=0.6)
    result, cold = analyse(settings, rows), analyse(moved, rows)
    monkeypatch.delattr(groundwork, "fit_guide")
    for run, step in ((preview, settings.but(tail_mass=0.3)), (preview, moved), (analyse, moved)):
        result = run(step, rows, start=result)
        assert result.detector.guide_ == "mixture"
    np.testing.assert_array_equal(result.p_values, cold.p_values)


def test_a_preview_shows_rows_that_its_guide_never_saw(first, laid):
    sprayed = np.vstack([X, np.random.default_rng(0).normal([2.2, 1.5], 0.15, (80, 2))])
    quick = clone(first).set_params(gamma=first.gamma_, bandwidth=first.bandwidth_)
    quick.fit_quietly(sprayed, laid.lent_to(sprayed), Preview(first.model_))
    assert first.p_values([[2.2, 1.5]]) < 0.01 < 0.05 < quick.p_values([[2.2, 1.5]])
    assert clone(quick).fit(sprayed).p_values([[2.2, 1.5]]) > 0.2
