"""The absorbed kernel k̄ (Eq. 23), and the two fits that it is compared with."""

from functools import lru_cache

import numpy as np
from sklearn.svm import OneClassSVM

from calibad_core.arrays import Array
from calibad_core.data.laws import LAWS
from calibad_core.kernels import Gaussian, absorb
from calibad_core.lessons.figures.common import dot, log_axis, percent, rug
from calibad_core.lessons.fitting import axis_of, rows_of, simulated
from calibad_core.lessons.parts import View
from calibad_core.plots import Axis, Figure, Panel, figure, marks, palette
from calibad_core.plots.figure import Mark
from calibad_core.solvers.absorbed import solve_absorbed

LAW = LAWS["truncated_normal"]
KERNEL, Q, MOST_NODES = Gaussian(0.07), 0.6, 60
#: The nodes cover this stretch of the line; beyond it every fit has all but vanished.
LOW, HIGH = -0.5, 1.5
_SAMPLE = simulated(
    LAW, 150, q=Q, bandwidth=KERNEL.bandwidth, standardize=False, solver="absorbed", bounds=None
)
_X = axis_of(LAW, points=200)
_CHARTED_NODES = np.array([4, 8, 12, 16, 20, 24, 30, 40, MOST_NODES])
_PLAIN, _QUADRATURE = palette.SERIES[4], palette.NEGATIVE


def two_kernels(gamma: float) -> View:
    """A Gaussian kernel and its absorbed form on the line, both scaled to an area of 1."""
    kernel, x, omega = Gaussian(1.0), np.linspace(-6, 6, 481), np.linspace(0, 6, 601)
    origin = np.zeros((1, 1))
    plain = kernel(x[:, None], origin)[:, 0]
    absorbed = (1 + gamma) * absorb(kernel, gamma)(x[:, None], origin)[:, 0]
    spectrum = kernel.spectrum(omega, 1)
    passed = (1 + gamma) * spectrum / (spectrum + gamma)
    shapes = [
        marks.line(x, plain, _PLAIN, "Plain (k)"),
        marks.line(x, absorbed, name="Absorbed (k̄)"),
    ]
    spectra = [
        marks.area(omega, passed, opacity=0.1),
        marks.line(omega, spectrum, _PLAIN, "Plain (k)"),
        marks.line(omega, passed, name="Absorbed (k̄)"),
    ]
    taller = float(absorbed.max() / plain.max())
    panels = [
        Panel(
            figure(shapes, Axis("Distance, in bandwidths", (-6, 6)), Axis("Height", (-0.35, 1.45))),
            "The kernels",
            "The bump that one row adds to a fit. Both are scaled to an area of 1.",
            f"A Gaussian bump, and its absorbed form, which is {taller:.1f} times as tall.",
        ),
        Panel(
            figure(spectra, Axis("Frequency (ω)", (0, 6)), Axis("Eigenvalue, scaled", (0, 1.08))),
            "Their spectra",
            "How much of each wave gets through. Waves with λ well above γ pass almost whole.",
            "Both spectra fall with frequency; the absorbed one stays level for longer.",
        ),
    ]
    numbers = {"taller": taller, "dip": float(-absorbed.min() / absorbed.max())}
    return View(
        panels,
        ("The absorbed kernel is ", f"{taller:.2f} times as tall", " as the plain one."),
        numbers,
    )


def _one_class(gram: Array, across: Array) -> Array:
    """A one-class SVM's scores as a share of its threshold, given the kernel's two matrices."""
    scale = gram.diagonal().max()
    svm = OneClassSVM(kernel="precomputed", nu=Q, tol=1e-5).fit(gram / scale)
    return across[:, svm.support_] @ svm.dual_coef_[0] / (scale * svm.offset_[0])


def _nodes(count: int) -> Array:
    return LOW + (HIGH - LOW) * (np.arange(count)[:, None] + 0.5) / count


@lru_cache(maxsize=256)
def _by_quadrature(count: int, gamma: float) -> Array:
    """The fit with ∫f² replaced by a sum over m nodes U; with none, the one-class SVM.

    That penalty is the squared norm of the kernel k − k_xU (K + mγI/V)⁻¹ k_Uy, up to a factor,
    where V is the length that the nodes cover.
    """
    rows, U = rows_of(_SAMPLE), _nodes(count)
    points = np.vstack([rows, _X[:, None]])
    ridge = count * gamma / (HIGH - LOW) * np.eye(count)
    inner = np.linalg.solve(KERNEL(U, U) + ridge, KERNEL(U, rows))
    matrix = KERNEL(points, rows) - KERNEL(points, U) @ inner
    return _one_class(matrix[: len(rows)], matrix[len(rows) :])


@lru_cache(maxsize=32)
def _absorbed(gamma: float) -> Array:
    fit = solve_absorbed(rows_of(_SAMPLE), KERNEL, gamma, q=Q)
    return fit.density(_X[:, None]) / fit.cap


def _broad(fit: Array, colour: str) -> Mark:
    """A pale band, through which the absorbed fit still shows when the two agree."""
    return marks.line(_X, fit, palette.translucent(colour, 0.55), width=5)


def quadrature(nodes: float, gamma: float) -> View:
    """Summing the background at this many nodes, against absorbing it, against leaving it out."""
    count, exact = round(nodes), _absorbed(gamma)

    def gap(count: int) -> float:
        return float(np.abs(_by_quadrature(count, gamma) - exact).mean())

    def beside_absorbed(*layers: Mark) -> Figure:
        absorbed = marks.line(_X, exact, name="Absorbed", width=1.6)
        upright = Axis("Score ÷ cap", (-0.3, 1.9))
        return figure([*layers, absorbed], Axis("x", (0, 1), grid=False), upright)

    counts = np.union1d(_CHARTED_NODES, count)
    gaps = [
        marks.line(counts, [gap(each) for each in counts.tolist()], _QUADRATURE),
        dot(count, gap(count), _QUADRATURE),
    ]
    panels = [
        Panel(
            beside_absorbed(
                _broad(_by_quadrature(count, gamma), _QUADRATURE),
                marks.points(_nodes(count)[:, 0], np.full(count, -0.22), _QUADRATURE, size=6),
            ),
            "Quadrature",
            "Only the nodes (dots) hold it down. Between them it bulges.",
            f"A fit with {count} nodes differs from the absorbed one by {gap(count):.1%}.",
        ),
        Panel(
            figure(gaps, Axis("Nodes (m)", (0, MOST_NODES + 1)), log_axis("Gap", 3e-5, 3, True)),
            "Convergence",
            "The mean gap, as a share of the cap. It ends at the solvers’ tolerance.",
            f"The gap falls to {gap(MOST_NODES):.3%} at {MOST_NODES} nodes.",
        ),
        Panel(
            beside_absorbed(
                _broad(_by_quadrature(0, 1.0), _PLAIN),
                rug(rows_of(_SAMPLE)[:, 0], -0.22),
            ),
            "One-class SVM",
            "The plain kernel, and no background. Raise γ to meet it.",
            f"The one-class SVM differs from the absorbed fit by {gap(0):.1%}.",
        ),
    ]
    headline = (
        "Gap to the absorbed fit: ",
        percent(gap(count)),
        f" with {count} nodes, ",
        percent(gap(0)),
        " for the one-class SVM.",
    )
    numbers = {"gap": gap(count), "in_five": count**5}
    return View(panels, headline, numbers, _SAMPLE.but(gamma=gamma))
