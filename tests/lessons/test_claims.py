"""Each "try this" button's sentence is read back, and checked by another route than its own."""

import cvxpy as cp
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, optimize, stats
from sklearn.metrics import jaccard_score
from sklearn.neighbors import KernelDensity
from sklearn.svm import OneClassSVM

from calibad_core import CalibratedAnomalyDetector, ExcessMassRanker, excess_mass_curve
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import CostSensitiveHinge
from calibad_core.losses import BetaLoss
from tests.lessons.catalogue import EXPERIMENTS, quoted_numbers, trace

MOONS, SPIKE, BELL = LAWS["moons"], LAWS["spike_1d"], LAWS["truncated_normal"]
MOONS_AREA = 4.4 * 3.6
SCATTERED = np.random.default_rng(5).uniform((-1.7, -1.6), (2.7, 2.0), (40_000, 2))
CHECKS = {}


def claim_of(label):
    def register(check):
        CHECKS[label] = check
        return check

    return register


@pytest.mark.parametrize("label", EXPERIMENTS)
def test_claim(label):
    exhibit, experiment = EXPERIMENTS[label]
    CHECKS[label](exhibit.view(**experiment.values), *quoted_numbers(exhibit.claim(experiment)))


def hinge_at(alpha):
    rows = MOONS.sample(400, 0)
    hinge = CostSensitiveHinge(alpha / MOONS_AREA).fit(rows)
    return hinge, np.count_nonzero(hinge.score_samples(rows) < 0)


@claim_of("Lower the cost")
def low_cost(view, cost, alpha, tail_mass, flagged, rows):
    assert alpha == approx(cost / (1 - cost))
    fresh = MOONS.pdf(MOONS.sample(100_000, 3)) * MOONS_AREA
    assert tail_mass == approx(np.mean(fresh < alpha), abs=0.002)
    assert flagged == hinge_at(alpha)[1] < hinge_at(1)[1]
    assert len(trace(view.panels[0], "Data")[0]) == rows - flagged


@claim_of("Raise the cost")
def high_cost(view, cost, alpha, flagged, rows, agreement):
    assert alpha == approx(cost / (1 - cost))
    hinge, count = hinge_at(alpha)
    assert flagged == count > hinge_at(1)[1]
    fit, truth = hinge.score_samples(SCATTERED) >= 0, MOONS.pdf(SCATTERED) * MOONS_AREA >= alpha
    assert agreement == approx(jaccard_score(truth, fit), abs=0.02)
    assert np.mean(fit == truth) > 0.95


@claim_of("Switch to a proper loss")
def all_sets(view, sets, worst):
    detector = CalibratedAnomalyDetector(
        "logistic", capping="none", bandwidth=0.35, gamma=0.02, calibration=None
    ).fit(MOONS.sample(400, 0))
    fit, truth = (MOONS_AREA * density(SCATTERED) for density in (detector.density, MOONS.pdf))
    costs = sorted({at for at, _ in view.panels[0].figure["data"][0]["colorscale"]} - {0, 1})
    right = [np.mean((fit < c / (1 - c)) == (truth < c / (1 - c))) for c in costs]
    assert len(right) == sets
    overlaps = [jaccard_score(truth >= c / (1 - c), fit >= c / (1 - c)) for c in costs]
    assert worst == approx(min(overlaps), abs=0.02)
    assert min(right) > 0.9
    exhibit, experiment = EXPERIMENTS["Switch to a proper loss"]
    dragged = exhibit.view(**experiment.values, cost=0.8)
    assert np.array_equal(trace(view.panels[1], "Fitted"), trace(dragged.panels[1], "Fitted"))


@claim_of("Tip the odds a little")
def honesty(view, chance, honest, extreme):
    def least(loss):
        return optimize.minimize_scalar(loss, bounds=(0, 1), method="bounded").x

    assert honest == chance
    assert honest == approx(least(lambda u: stats.entropy([chance, 1 - chance], [u, 1 - u])), 1e-3)
    assert extreme == approx(least(lambda u: chance * (1 - u) + (1 - chance) * u), 1e-3)


@claim_of("Use many pieces")
def staircase(view, pieces, gap):
    costs, u = (np.arange(pieces) + 0.5) / pieces, np.linspace(0.1, 0.9, 5000)
    stairs = sum((u < c) / (c * pieces) for c in costs)
    assert gap == approx(np.abs(stairs + np.log(u)).max(), abs=0.01)
    assert gap < 0.1


def sampled_tail_error(loss="lsif", rows=1000, **settings):
    """By simulation, where the lesson integrates."""
    fresh = SPIKE.sample(200_000, 7)
    truth = SPIKE.pdf(fresh)
    alpha = np.quantile(truth, 0.2)
    detector = CalibratedAnomalyDetector(
        loss, alpha=alpha, gamma=0.01, calibration=None, **settings
    )
    fit = detector.fit(SPIKE.sample(rows, 0)).density(fresh)
    return np.abs(np.minimum(fit, alpha) - truth)[truth < alpha].mean() / alpha


@claim_of("Favour the tail")
def tail_weight(view, even, error):
    errors = [
        sampled_tail_error(BetaLoss(*ab), capping="none", bandwidth=1) for ab in [(1, 1), (0, 2)]
    ]
    assert [even, error] == approx(errors, abs=0.004)
    assert error < 0.6 * even


@claim_of("Lower the cap")
def saturation(view, alpha, cost, at_cap, at_certainty):
    assert alpha == approx(cost / (1 - cost))
    assert at_cap == at_certainty == approx(-np.log(1 - cost), abs=5e-4)
    u, price = trace(view.panels[5], "Background")
    assert price == approx(-np.log(1 - np.minimum(u, cost)))


@claim_of("Stiffen the model")
def stiff(view, *errors):
    expected = [sampled_tail_error(capping=cap, bandwidth=3) for cap in ("none", "full", "partial")]
    assert errors == approx(expected, abs=0.004)
    assert max(errors[1:]) < errors[0] / 2


@claim_of("Loosen the model")
def supple(view, *errors):
    expected = [sampled_tail_error(capping=cap, bandwidth=0.5) for cap in ("none", "partial")]
    assert errors == approx(expected, abs=0.004)
    assert errors[1] == approx(errors[0], rel=0.15)
    assert sampled_tail_error(rows=100_000, bandwidth=0.5) < errors[1] / 3


@claim_of("Tilt the loss")
def quantile(view, q, best, below, scores):
    sample = LAWS["skewed"].sample(int(scores), 0)
    assert best == approx(np.quantile(sample, q, method="averaged_inverted_cdf"), abs=0.005)
    assert below == q * scores


def ramp_cap(q):
    return 2 * (1 - np.sqrt(1 - q))


@claim_of("Set q to 5%")
def small_tail(view, tail_mass, _, one_in):
    exact = (ramp_cap(0.05) / 2) ** 2
    assert tail_mass == approx(exact, abs=5e-6)
    assert one_in == approx(1 / exact, rel=0.002)
    shaded = sum(np.trapezoid(*trace(view.panels[0], part)[::-1]) for part in ("Slab", "Tail"))
    assert shaded == approx(0.05, rel=0.005)


@claim_of("Get a tail of 5%")
def asked_tail(view, tail_mass, q, alpha, rows, learned):
    assert tail_mass == 0.05 == approx((ramp_cap(q) / 2) ** 2, abs=3e-4)
    assert alpha == approx(ramp_cap(q), abs=5e-4)
    assert learned == approx(alpha, rel=0.03)
    assert trace(view.panels[0], "Fit")[1].max() == approx(learned, abs=5e-4)


@claim_of("Smooth less")
def sharper(view, gamma, taller, dip):
    def absorbed(x):
        def wave(omega):
            return np.cos(omega * x) / (1 + gamma * np.exp(omega**2 / 2))

        return (1 + gamma) * integrate.quad(wave, 0, 10)[0] / np.pi

    assert taller == approx(absorbed(0) / stats.norm.pdf(0), abs=0.05)
    assert dip == approx(-min(map(absorbed, np.linspace(0, 3, 100))) / absorbed(0), abs=0.006)


def convex_fit(nodes, gamma=0.1, q=0.6):
    """Eq. 22 as written, with f a sum of Gaussians at fixed centres, from a general solver."""
    centres = np.linspace(-0.8, 1.8, 90)

    def kernel(x):
        return stats.norm.pdf(x[:, None], centres, 0.07)

    values, vectors = np.linalg.eigh(kernel(centres))
    basis = vectors[:, values > 1e-7] / np.sqrt(values[values > 1e-7])
    weights, cap = cp.Variable(basis.shape[1]), cp.Variable()
    at_rows = kernel(BELL.sample(150, 0)[:, 0]) @ basis @ weights
    at_nodes = kernel(2 * (np.arange(nodes) + 0.5) / nodes - 0.5) @ basis @ weights
    penalty = 2 * cp.sum_squares(at_nodes) / nodes + gamma * cp.sum_squares(weights)
    cp.Problem(cp.Minimize(cp.mean(cp.pos(cap - at_rows)) - q * cap + penalty / 2)).solve(
        "CLARABEL"
    )
    return kernel(np.linspace(0, 1, 200)) @ basis @ weights.value / cap.value


@claim_of("Add nodes")
def converged(view, nodes, gap, in_five):
    exact = convex_fit(400)
    assert trace(view.panels[0], "Absorbed")[1] == approx(exact, abs=0.003)
    assert gap == approx(np.abs(convex_fit(int(nodes)) - exact).mean(), abs=5e-4)
    assert gap < np.abs(convex_fit(10) - exact).mean() / 10
    assert in_five == nodes**5


@claim_of("Take the last step")
def same_answer(view, gap):
    common = {"q": 0.7, "bandwidth": 0.6, "gamma": 0.05, "calibration": None}
    rows, x = BELL.sample(600, 0), np.linspace(0, 1, 200)[:, None]
    grid, absorbed = (
        CalibratedAnomalyDetector(solver=solver, **common).fit(rows)
        for solver in ("grid", "absorbed")
    )
    apart = np.abs(grid.density(x) - absorbed.density(x)).mean() / absorbed.alpha_
    assert gap == approx(apart, abs=0.003)
    assert 0 < gap < 0.01


def counted_alarms(level, unit=1):
    """From a real fit to the rescaled rows, where the lesson rescales one fit."""
    rows, new = unit * SPIKE.sample(800, 0), unit * SPIKE.sample(2000, 1)
    detector = CalibratedAnomalyDetector(capping="none", bandwidth=0.08, gamma=0.3).fit(rows)
    own, scores = detector.density(rows), detector.density(new)
    values = (
        scores,
        (scores - own.min()) / (own.max() - own.min()),
        (own < scores[:, None]).mean(axis=1),
        detector.p_values(new),
    )
    return [int(np.sum(each <= level)) for each in values]


@claim_of("Promise fewer alarms")
def strict_level(view, level, expected, fresh, held_out, in_sample, min_max):
    assert expected == level * fresh
    assert [min_max, in_sample, held_out] == counted_alarms(level)[1:]
    assert expected / 2 < held_out < 2 * expected < min(in_sample, min_max)


@claim_of("Change the units")
def units(view, unit, raw, raw_before):
    before, after = counted_alarms(0.05), counted_alarms(0.05, unit=unit)
    assert (raw, raw_before) == (after[0], before[0])
    assert raw > 2 * raw_before
    assert after[1:] == before[1:]


@claim_of("Overfit")
def overfit(view, rows, trained, new):
    training, fresh = (BELL.sample(int(rows), seed) for seed in (0, 1))
    own, scores = map(KernelDensity(bandwidth=0.002).fit(training).score_samples, (training, fresh))
    assert trained == 0.1 * rows
    assert new == np.sum(scores <= np.sort(own)[int(trained) - 1])
    assert new > 3 * trained


@claim_of("Judge a naive score")
def naive_score(view, mass, disc, fitted, best):
    fresh, centre = MOONS.sample(50_000, 9), MOONS.sample(1000, 0).mean(axis=0)
    radius = np.quantile(np.linalg.norm(fresh - centre, axis=1), mass)
    assert disc == approx(np.pi * radius**2, rel=0.04)
    inside = MOONS.pdf(SCATTERED) >= np.quantile(MOONS.pdf(fresh), 1 - mass)
    assert best == approx(MOONS_AREA * inside.mean(), rel=0.04)
    assert best <= fitted < 1.15 * best < disc / 2


@claim_of("Shrink the cells")
def small_cells(view, bias, unit_gap, gap):
    law, t = LAWS["heavy_tail"], np.geomspace(1e-4, 0.3, 60)
    best = 1 - 8 * (2 * t) ** 0.5 + 9 * (2 * t) ** (2 / 3) - 4 * t
    for side, quoted in ((1, unit_gap), (0.125, gap)):
        ranker = ExcessMassRanker(side).fit(law.sample(1000, 0))
        curve = excess_mass_curve(ranker.score_samples, law.sample(10_000, 2), t, points=2**18)
        assert quoted == approx((best - curve).max(), abs=0.025)
    assert gap > 3 * unit_gap
    X = law.sample(200_000, 3)
    low, tails = np.floor(np.abs(X) / 0.125) * 0.125, np.array([2, 1])
    averaged = (((1 + low) ** -tails - (1.125 + low) ** -tails) / 2 / 0.125).prod(axis=1)
    assert bias == approx(np.abs(1 - averaged / law.pdf(X)).mean(), abs=0.006)


@claim_of("Lower the cut")
def identity(view, q, alpha, excess):
    x = np.linspace(1e-6, 40, 200_000)
    assert np.trapezoid(stats.lognorm(0.6).pdf(x).clip(max=alpha), x) == approx(q, abs=0.002)
    assert excess == approx(1 - q)


def test_a_large_gamma_gives_the_one_class_svm():
    exhibit, _ = EXPERIMENTS["Add nodes"]
    svm = OneClassSVM(nu=0.6, gamma=0.5 / 0.07**2, tol=1e-6).fit(BELL.sample(150, 0))
    scores = svm.score_samples(np.linspace(0, 1, 200)[:, None]) / svm.offset_
    panel = exhibit.view(gamma=100).panels[2]
    assert panel.figure["data"][0]["y"] == approx(scores, abs=1e-3)
    assert trace(panel, "Absorbed")[1] == approx(scores, abs=0.01)
