"""The grid solver against slow, obvious solvers."""

from itertools import product

import numpy as np
import pytest

from calibad_core import CalibadWarning, CalibratedAnomalyDetector
from calibad_core.data.laws import LAWS
from calibad_core.losses import LOSSES, BetaLoss
from calibad_core.solvers.grid import admm
from calibad_core.solvers.grid.lattice import Lattice
from calibad_core.solvers.grid.problem import Quality
from tests.solvers.exact import convex_solution, midpoints, two_clusters


def fit(X, **parameters):
    return CalibratedAnomalyDetector(standardize=False, calibration=None, **parameters).fit(X)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("threshold", [{"alpha": 0.15}, {"q": 0.5}])
@pytest.mark.parametrize("gamma", [0.01, 0.5])
def test_matches_a_general_convex_solver_on_a_line(name, threshold, gamma):
    X, box = two_clusters(150, 1), [(-3, 3)]
    U, exact, alpha = convex_solution(X, name, box, 0.5, gamma, **threshold)
    detector = fit(X, loss=name, bounds=box, bandwidth=0.5, gamma=gamma, **threshold)
    assert detector.convergence_.converged
    assert detector.alpha_ == pytest.approx(alpha, rel=0.02)
    assert np.abs(detector.density(U) - exact).mean() < 0.02 * alpha


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.slow
def test_matches_a_general_convex_solver_in_the_plane(name):
    X, box = two_clusters(100, 2), [(-3, 3)] * 2
    U, exact, alpha = convex_solution(X, name, box, 1.2, 0.05, alpha=0.05, cells=20)
    detector = fit(X, loss=name, bounds=box, bandwidth=1.2, gamma=0.05, alpha=0.05)
    assert np.abs(detector.density(U) - exact).mean() < 0.02 * alpha


@pytest.mark.parametrize("kernel", ["gaussian", "matern"])
@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("threshold", [{"q": 0.3}, {"alpha": 0.05}, {"capping": "none"}])
def test_matches_the_absorbed_solver_where_there_is_density(kernel, dim, threshold):
    X = two_clusters(400, dim)
    shared = {"kernel": kernel, "bandwidth": 0.5, "gamma": 0.1, **threshold}
    U = midpoints([(-3.5, 3.5)] * dim, 50)
    exact = fit(X, solver="absorbed", **shared).density(U)
    error = np.abs(fit(X, solver="grid", **shared).density(U) - exact)
    assert error[exact > 0].mean() < 0.02 * exact.max()


@pytest.mark.parametrize("name", LOSSES)
def test_the_full_cap_lowers_its_own_risk_below_the_partial_solution(name):
    X, box, loss = two_clusters(2000, 1), [(-3, 3)], LOSSES[name]
    U = midpoints(box, 400)

    def capped_risk(capping):
        detector = fit(
            X, loss=name, capping=capping, alpha=0.12, bounds=box, bandwidth=1, gamma=0.01
        )
        at_rows, at_nodes = (loss.ratio_link(6 * detector.density(P) + 1e-9) for P in (X, U))
        return loss.positive(at_rows).mean() + loss.negative(at_nodes).mean()

    assert capped_risk("full") < capped_risk("partial")


def test_a_solver_that_falls_short_says_so(monkeypatch):
    monkeypatch.setattr(admm, "MAX_ITERATIONS", 4)
    with pytest.warns(CalibadWarning, match="stopped after 4 iterations"):
        detector = fit(two_clusters(300, 2), alpha=0.05, bandwidth=0.5, gamma=0.001)
    assert not detector.convergence_.converged
    assert detector.convergence_.residual > detector.convergence_.tolerance


def test_a_grid_too_coarse_for_the_bandwidth_says_so():
    with pytest.warns(CalibadWarning, match="too many bandwidths"):
        fit(two_clusters(300, 2), bandwidth=0.002, gamma=1)


def test_binning_and_reading_are_exact_for_a_plane_across_a_gap():
    Z = two_clusters(500, 2) + np.repeat([[0, 0], [1000, -50]], 250, axis=0)
    lattice = Lattice.around(Z, 0.5, 4, None)
    assert max(lattice.shape) < 200
    nodes = np.array(list(product(*(axis.nodes for axis in lattice.axes))))
    plane = (nodes @ [2.0, -3.0]).reshape(1, *lattice.shape)
    np.testing.assert_allclose(lattice.read(plane, Z)[0], Z @ [2, -3], atol=1e-8)
    np.testing.assert_allclose(lattice.count(Z).ravel() @ nodes, Z.sum(axis=0))
    assert lattice.read(plane, np.array([[500.0, 0.0]])) == 0


@pytest.mark.parametrize("loss", [BetaLoss(-1, 3), BetaLoss(-1, 0), "poisson"], ids=str)
@pytest.mark.parametrize(
    "settings", [{"capping": "none", "gamma": 0.01}, {"alpha": 0.1, "gamma": 1}]
)
def test_a_steep_link_does_not_stop_the_solver_early(loss, settings, monkeypatch):
    X, U = LAWS["spike_1d"].sample(1000, 0), midpoints(LAWS["spike_1d"].box, 200)
    detector = CalibratedAnomalyDetector(loss, bandwidth=1, calibration=None, **settings)
    usual = detector.fit(X).density(U).clip(max=0.1)
    monkeypatch.setattr(admm, "MAX_ITERATIONS", 5000)
    monkeypatch.setattr("calibad_core.detector.EXACT", Quality(4, 1e-4))
    assert np.abs(detector.fit(X).density(U).clip(max=0.1) - usual).mean() < 0.02 * 0.1
