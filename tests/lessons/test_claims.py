"""Each "try this" button's sentence is read back, and checked by another route than its own."""

import cvxpy as cp
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate, optimize, special, stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import jaccard_score
from sklearn.neighbors import KernelDensity
from sklearn.svm import OneClassSVM

from calibad_core import CalibratedAnomalyDetector, ExcessMassRanker, excess_mass_curve
from calibad_core.data.laws import LAWS
from calibad_core.evaluation.baselines import CostSensitiveHinge
from calibad_core.lessons.fitting import fresh_rows
from calibad_core.losses import BetaLoss, WeightLoss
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
@pytest.mark.slow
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


@claim_of("Switch to the logistic loss")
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
    exhibit, experiment = EXPERIMENTS["Switch to the logistic loss"]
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
    costs, u = (np.arange(pieces) + 0.5) / pieces, np.random.default_rng(0).uniform(size=400_000)
    stairs = sum((u < c) / (c * pieces) for c in costs)
    assert gap == approx(np.abs(stairs + np.log(u)).mean(), abs=0.001)
    assert gap < 0.03


SPIKE_ROWS = SPIKE.sample(100_000, 7)
SPIKE_ALPHA = np.quantile(SPIKE.pdf(SPIKE_ROWS), 0.2)
TAIL_ROWS = SPIKE_ROWS[SPIKE.pdf(SPIKE_ROWS) < SPIKE_ALPHA]


def error_on(fit):
    """By simulation, where the lesson integrates."""
    return np.abs(np.minimum(fit, SPIKE_ALPHA) - SPIKE.pdf(TAIL_ROWS)).mean() / SPIKE_ALPHA


def sampled_tail_error(loss="lsif", rows=1000, seed=0, gamma=0.01, **settings):
    detector = CalibratedAnomalyDetector(
        loss, alpha=SPIKE_ALPHA, gamma=gamma, calibration=None, **settings
    )
    return error_on(detector.fit(SPIKE.sample(rows, seed)).density(TAIL_ROWS))


@claim_of("Favour the tail")
def tail_weight(view, even, error):
    views = EXPERIMENTS["Favour the tail"][0].view(), view
    spike, hill = (trace(each.panels[2], "Fit") for each in views)
    errors = [error_on(np.interp(TAIL_ROWS[:, 0], *fit)) for fit in (spike, hill)]
    assert [even, error] == approx(errors, abs=0.01)
    assert hill[1].max() < 1 < 3 < spike[1].max()


def kl(truth, prediction):
    return stats.entropy([truth, 1 - truth], [prediction, 1 - prediction])


@claim_of("Tell the truth")
def no_regret(view, regret, least):
    assert regret == 0
    assert least == approx(stats.entropy([0.3, 0.7]), abs=5e-4)
    assert np.interp(0.3, *trace(view.panels[0], "Yours")) == approx(least, abs=5e-4)


@claim_of("Miss near the edge")
def edge(view, regret, central):
    assert [regret, central] == approx([kl(0.12, 0.02), kl(0.55, 0.45)], abs=5e-4)
    assert np.ptp(trace(view.panels[0], "Regret")[1]) == approx(regret, abs=5e-4)
    assert np.trapezoid(*trace(view.panels[1], "Regret")[::-1]) == approx(regret, abs=5e-4)


@claim_of("Cut the weight early")
def straight(view, whole, capped, divergence, kept):
    assert [whole, capped] == approx([kl(0.5, 0.95), 0], abs=5e-4)
    x = (np.arange(5000) + 0.5) / 5000
    assert divergence == approx(jensenshannon(x, x**0) ** 2, abs=5e-4)

    def saved(c):
        """At one cost: the blind guess's fine, less that of knowing x."""
        return (min(c, 1 - c) - np.minimum(2 * x * (1 - c), c).mean()) / 2

    assert kept == approx(integrate.quad(lambda c: saved(c) / (c * (1 - c)), 0, 0.3)[0], abs=5e-4)
    for panel, cap in zip(view.panels[1:], (0.3, 0.3 / 0.7), strict=True):
        uncut, cut = panel.figure["data"]
        assert cut["y"][cut["x"] < cap] == approx(uncut["y"][cut["x"] < cap])
        assert np.diff(cut["y"][cut["x"] > cap], 2) == approx(0, abs=1e-9)


def convex_share(view):
    """Of the drawn losses, read from the slopes between their points."""
    sides = (trace(view.panels[0], name) for name in ("Data", "Background"))
    slopes = [np.diff(y[::10]) / np.diff(x[::10]) for x, y in sides]
    return np.mean((np.diff(slopes) > 0).all(axis=0))


@claim_of("Square loss, logit link")
def concave(view, share):
    assert share == approx(1 / 3, abs=0.005)
    assert convex_share(view) == approx(1 / 3 / 0.9, abs=0.03)
    assert "from 33% to 67%" in view.headline[1]


@claim_of("Use the canonical link")
def canonical(view, worst, share):
    assert (worst, share) == (0, 1)
    exhibit, experiment = EXPERIMENTS["Use the canonical link"]
    for a, b in ((1, 1), (-1, 2), (2, -2), (0.3, 0.6)):
        assert convex_share(exhibit.view(**experiment.values | {"a": a, "b": b})) == 1


@claim_of("Start badly wrong")
def slow_start(view, start, logistic, square):
    means = (lambda v: kl(0.8, special.expit(v)), lambda v: (special.expit(v) - 0.8) ** 2)
    for mean, quoted in zip(means, (logistic, square), strict=True):
        bend = np.diff([mean(v) for v in np.arange(-5, 5, 0.05)], 2).max() / 0.05**2
        path = [special.logit(start)]
        while abs(special.expit(path[-1]) - 0.8) > 0.01:
            path.append(path[-1] - (mean(path[-1] + 1e-4) - mean(path[-1] - 1e-4)) / 2e-4 / bend)
        assert quoted == approx(len(path) - 1, abs=1)
    assert np.median(special.expit(path)) < 0.01
    assert square > 10 * logistic


@claim_of("Ask about the thin half")
def priors(view, cost, logistic, lsif):
    def share(weight):
        return integrate.quad(weight, 0.05, cost)[0] / integrate.quad(weight, 0.05, 0.95)[0]

    assert logistic == approx(share(lambda c: 1 / (c * (1 - c))), abs=0.005)
    assert lsif == approx(share(lambda c: (1 - c) ** -3), abs=5e-4)


def expected_regrets(view, *quoted):
    """From the drawn bells, with the lesson's belief, by the formula beside the figure."""
    costs, belief = trace(view.panels[1], "Your belief")
    x, t = np.linspace(0.002, 15, 3000), (costs / (1 - costs))[:, None]
    truth = stats.lognorm(0.6).pdf(x)
    drawn = view.panels[0].figure["data"]
    for name, mean in zip(("LSIF", "Logistic", "Yours"), quoted, strict=True):
        last = [mark["name"] for mark in drawn].index(name)
        regrets = []
        for mark in drawn[last - 11 : last + 1]:
            bell = np.exp(np.polyval(np.polyfit(mark["x"], np.log(mark["y"]), 2), x))
            lost = np.trapezoid(abs(truth - t) * ((bell > t) != (truth > t)), x)
            regrets.append(np.average((1 - costs) * lost, weights=belief))
        assert mean == approx(np.mean(regrets), abs=2e-4)


CHECKS["Expect a low cost"] = CHECKS["Expect a high cost"] = expected_regrets


def kernel_error(loss, **settings):
    loss.needs_intercept = True
    return sampled_tail_error(loss, capping="none", bandwidth=1, **settings)


@claim_of("Scale the even weight")
def scale_is_gamma(view, unscaled, scaled):
    errors = [kernel_error(WeightLoss(np.ones_like), gamma=gamma) for gamma in (0.01, 0.2)]
    assert [unscaled, scaled] == approx(errors, abs=0.004)


@claim_of("Give each its best γ")
def fair(view, tail, even, best_tail, best_even, wins, samples):
    curves = [mark["y"] for mark in view.panels[0].figure["data"] if "line" in mark]
    evens, tails = np.reshape(curves, (2, int(samples), -1))
    assert [best_tail, best_even] == approx([tails.min(1).mean(), evens.min(1).mean()], abs=5e-4)
    assert wins == np.sum(tails.min(1) < evens.min(1))
    assert min(tails.argmin(1).mean(), evens.argmin(1).mean()) > 0
    for loss, quoted in ((BetaLoss(0, 2), tail), (BetaLoss(1, 1), even)):
        errors = [kernel_error(loss, seed=seed) for seed in range(int(samples))]
        assert quoted == approx(np.mean(errors), abs=0.004)


def mean_tail_error(**settings):
    return np.mean([sampled_tail_error(seed=seed, **settings) for seed in range(12)])


@claim_of("Lower the cap")
def saturation(view, alpha, cost, at_cap, at_certainty):
    assert alpha == approx(cost / (1 - cost))
    assert at_cap == at_certainty == approx(alpha**2 / 2, abs=1e-4)
    u, price = trace(view.panels[5], "Background")
    assert price == approx(np.minimum(u / (1 - u), alpha) ** 2 / 2)


@claim_of("Stiffen the model")
def stiff(view, before, *errors):
    caps = ("none", "full", "partial")
    assert errors == approx([mean_tail_error(capping=c, bandwidth=1.3) for c in caps], abs=0.004)
    assert before == approx(mean_tail_error(capping="none", bandwidth=0.8), abs=0.004)


@claim_of("Loosen the model")
def supple(view, *errors):
    expected = [mean_tail_error(capping=cap, bandwidth=0.5) for cap in ("none", "partial")]
    assert errors == approx(expected, abs=0.004)
    assert mean_tail_error(rows=100_000, bandwidth=0.5) < errors[1] / 3


@claim_of("Rise above the cap")
def shelf_and_corner(view, uncapped, full, partial):
    assert (uncapped, full, partial) == (2, 1, 1)
    best = [trace(panel, "Best")[0] for panel in view.panels]
    assert [(x.min(), x.max()) for x in best] == [(2, 2), (1, 3), (1, 1)]


@claim_of("Keep only a sliver")
def sliver(view, best, soft, whole):
    assert best == 2
    assert whole == approx((2 - 1) ** 2 / 2)
    assert soft == approx(0.05 * whole)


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
    return kernel(np.linspace(0, 1, 121)) @ basis @ weights.value / cap.value


@claim_of("Add nodes")
def converged(view, nodes, gap, in_five):
    exact = convex_fit(400)
    assert trace(view.panels[0], "Absorbed")[1][60:181] == approx(exact, abs=0.003)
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
    rows, new = unit * BELL.sample(300, 0), unit * fresh_rows(BELL, 2000, 0)
    detector = CalibratedAnomalyDetector(
        capping="none", bandwidth=0.06, gamma=0.3, bounds=[(0, unit)]
    ).fit(rows)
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


@claim_of("Change the units")
def units(view, unit, raw, raw_before):
    before, after = counted_alarms(0.05), counted_alarms(0.05, unit=unit)
    assert (raw, raw_before) == (after[0], before[0])
    assert raw > 2 * raw_before
    assert after[1:] == before[1:]


@claim_of("Overfit")
def overfit(view, rows, trained, new):
    training, fresh = BELL.sample(int(rows), 0), fresh_rows(BELL, int(rows), 0)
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
    scores = svm.score_samples(np.linspace(-0.5, 1.5, 241)[:, None]) / svm.offset_
    panel = exhibit.view(gamma=100).panels[2]
    assert panel.figure["data"][0]["y"] == approx(scores, abs=1e-3)
    assert trace(panel, "Absorbed")[1] == approx(scores, abs=0.01)


def crowded_density(x):
    return 4 * np.exp(-4 * x) / (1 - np.exp(-4))


@claim_of("Plant faults")
def planted_faults(view, fault, even, following):
    """Against detectors that know the true densities."""
    rng = np.random.default_rng(1)
    x, z = -np.log1p(rng.uniform(size=200_000) * np.expm1(-4)) / 4, rng.normal(size=200_000)
    cut, common = np.quantile(crowded_density(x) * stats.norm.pdf(z), 0.05), x < np.median(x)
    caught = crowded_density(x) * stats.norm.pdf(z + fault) < cut
    assert following == approx(np.mean(np.abs(z + fault) > 1.96), abs=0.08)
    assert 0.5 * caught[common].mean() < even < caught[common].mean() < 0.5


@claim_of("Spread x evenly")
def even_x(view, even, following):
    assert (even, following) == approx((0.05, 0.05), abs=0.06)
    assert even == approx(trace(view.panels[2], "Even")[1][-1], abs=5e-4)
    one, other = (panel.figure["data"][0] for panel in view.panels[:2])
    assert np.array_equal(one["x"], other["x"])


@claim_of("Slice where x is rare")
def rare_slice(view, ratio, area):
    assert ratio == approx(crowded_density(0.65), abs=0.005)
    assert area == approx(ratio, abs=0.08)
    assert trace(view.panels[2], "Fit")[1].max() < trace(view.panels[2], "p(y | x)")[1].max() / 2


@claim_of("Let it follow x")
def following_slice(view, ratio, area):
    y, fit = trace(view.panels[2], "Fit")
    assert ratio == 1
    assert area == approx(integrate.simpson(fit, x=y), abs=0.006)
    assert np.average(y, weights=fit) == approx(1 + 2.5 * (1 - np.exp(-0.2)), abs=0.05)


@claim_of("Widen the fan")
def wide_fan(view, overall, left, right):
    rng = np.random.default_rng(1)
    spread, z = 8 ** rng.uniform(size=400_000), rng.normal(size=400_000)
    cut = np.quantile(stats.norm.pdf(z) / spread, overall)
    at_ends = [np.mean(stats.norm.pdf(z) / end < cut) for end in (1, 8)]
    assert (overall, left, right) == approx((0.05, *at_ends), rel=0.06)


@claim_of("Judge the residual")
def residual_band(view, left, right):
    low, high = (mark["y"] for mark in view.panels[0].figure["data"][1:3])
    spreads = 0.25 * 8 ** np.array([-0.75, 0.25])
    assert 2 * stats.norm.sf((high - low)[[0, -1]] / 2 / spreads) == approx([left, right])
    assert left == right == 0.05
