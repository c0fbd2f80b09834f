"""The kernels before absorption."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from sklearn.gaussian_process import kernels as peer

from calibad_core.common.errors import CalibadError
from calibad_core.kernels import KERNELS, Gaussian, Matern, PeriodicSobolev, make_kernel

STATIONARY = [Gaussian(0.7), *(Matern(0.7, nu) for nu in (0.5, 1.5, 2.5))]
BOX = ((-1.0, 2.0), (0.0, 0.5))
POINTS = np.random.default_rng(0).uniform(*np.transpose(BOX), (30, 2))


@pytest.mark.parametrize("dim", [1, 2, 3, 10])
@pytest.mark.parametrize("kernel", STATIONARY, ids=repr)
def test_mass_is_one_and_the_bandwidth_is_each_axis_deviation(kernel, dim):
    sphere = 2 * math.pi ** (dim / 2) / math.gamma(dim / 2)
    mass, spread = (
        sphere * quad(lambda r, n=n: kernel.profile(r, dim) * r ** (dim - 1 + n), 0, 30)[0]
        for n in (0, 2)
    )
    assert mass == pytest.approx(1)
    assert spread / dim == pytest.approx(0.7**2)


@pytest.mark.parametrize("kernel", STATIONARY, ids=repr)
def test_the_spectrum_is_the_fourier_transform(kernel):
    for omega in 0.5, 2, 5:
        line = 2 * quad(kernel.profile, 0, 30, (1,), weight="cos", wvar=omega)[0]
        shells = quad(lambda r: r * kernel.profile(r, 3), 0, 30, weight="sin", wvar=omega)[0]
        assert kernel.spectrum(omega, 1) == pytest.approx(line)
        assert kernel.spectrum(omega, 3) == pytest.approx(4 * math.pi * shells / omega)
        assert kernel.frequency(line, 1) == pytest.approx(omega)


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_matern_has_scikit_learns_shape(nu):
    matrix = Matern(0.7, nu)(POINTS, POINTS)
    assert_allclose(
        matrix / matrix[0, 0], peer.Matern(0.7 * math.sqrt(nu / (nu + 1)), nu=nu)(POINTS)
    )


def test_sobolev_has_mass_one_and_wraps_round():
    kernel, line = PeriodicSobolev(BOX[:1]), np.linspace(-1, 2, 3001)[:, None]
    values = kernel(POINTS[:, :1], line)
    assert_allclose(np.trapezoid(values, dx=1e-3), 1, rtol=1e-6)
    assert_allclose(values[:, 0], values[:, -1])


@pytest.mark.parametrize("name", KERNELS)
def test_kernels_are_definite_values_and_separable_as_they_say(name):
    kernel = make_kernel(name, 0.4, BOX)
    matrix = kernel(POINTS, POINTS)
    across, along = (kernel.along(j)(POINTS[:, [j]], POINTS[:, [j]]) for j in range(2))
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    assert np.allclose(matrix, across * along) == kernel.separable
    assert len({kernel, pickle.loads(pickle.dumps(kernel)), make_kernel(name, 0.4, BOX)}) == 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: make_kernel("rbf", 1, None), "gaussian, matern, sobolev"),
        (lambda: make_kernel("gaussian", 0, None), "bandwidth"),
        (lambda: make_kernel("matern", math.nan, None), "bandwidth"),
        (lambda: make_kernel("sobolev", 1, None), "Give bounds"),
        (lambda: make_kernel("sobolev", 1, ((0, math.inf),)), "Give bounds"),
        (lambda: Matern(1, nu=2), "0.5, 1.5 or 2.5"),
    ],
)
def test_bad_kernels_are_refused(build, message):
    with pytest.raises(CalibadError, match=message):
        build()
