"""Lesson 5: kernel absorption."""

from calibad_core.lessons.figures import steps
from calibad_core.lessons.figures.absorption import MOST_NODES, quadrature, two_kernels
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.plots import Slider

_GAMMA = Slider("gamma", "Smoothing (γ)", 1e-3, 100, 0.1, log=True, help="The price of roughness")

KERNELS = Exhibit(
    "How do you integrate over all of space without visiting it?",
    """The background’s loss is an integral over everywhere, hopeless to add up in many columns.
    But for least squares it is just a penalty on the size of the fit, and a kernel method already
    has one. The two merge into the penalty of a **new kernel**, and the integral is gone.""",
    two_kernels,
    [_GAMMA],
    Formula(
        "Absorption (Eq. 23)",
        [
            r"\int f^2\,d\mu + \gamma\,\|f\|_k^2 = \|f\|_{\bar k\vphantom{\big|}}^2",
            r"\bar\lambda = \frac{\lambda}{\lambda + \gamma}",
        ],
        {
            r"f,\ \mu": "the fit, and the background",
            r"k,\ \bar k": "the plain and absorbed kernels",
            r"\lambda,\ \bar\lambda": "their eigenvalues on one wave",
            r"\|f\|_k": "roughness, as k measures it",
        },
    ),
    [
        Experiment(
            "Smooth less",
            {"gamma": 0.001},
            "At γ = {gamma} finer waves get through. The kernel is {taller:.1f} times as tall, "
            "and dips below zero by {dip:.0%} of its height. That is why fits ripple.",
        )
    ],
    height=310,
    after="""Think of a kernel as a filter that muffles fine waves. Absorption keeps the waves and
    changes only their gains. A large γ keeps the kernel’s shape. A small one lets more through
    untouched, so the fit follows the data more closely.""",
)

QUADRATURE = Exhibit(
    "The slow way gives the same answer",
    """Without the trick, you would add up the background at a grid of **nodes**. With too few, the
    fit cheats by rising between them. Add nodes, and it settles on the absorbed fit, which used
    none. Leave the background out altogether, and you have the **one-class SVM**.""",
    quadrature,
    [Slider("nodes", "Nodes (m)", 4, MOST_NODES, 10, step=1, help="Background points"), _GAMMA],
    Formula(
        "One objective, three penalties",
        [
            r"\mathbb E\,[\rho - f]_+ - q\rho + \tfrac12\,\Omega(f)",
            r"\text{nodes: } \Omega = h\textstyle\sum f(u_j)^2 + \gamma\|f\|_k^2",
            r"\text{absorbed: } \Omega = \|f\|_{\bar k\vphantom{\big|}}^2",
            r"\text{SVM: } \Omega = q\,\|f\|_k^2",
        ],
        {
            r"\rho,\ q": "the cap’s score, and its area",
            r"u_j,\ h": "the nodes, and their spacing",
            r"\Omega": "the penalty",
        },
    ),
    [
        Experiment(
            "Add nodes",
            {"nodes": 40},
            "{nodes} nodes come within {gap:.3%} of the absorbed fit. As fine a grid in five "
            "columns would need {in_five:,} of them.",
        )
    ],
    columns=3,
    height=260,
    after="""In one column, nodes are cheap. But their number is multiplied with every column
    added, while the absorbed fit needs only the kernel between pairs of rows. It is itself a
    one-class SVM, on the absorbed kernel.""",
)


def _step(source: str, objective: str, symbols: dict[str, str]) -> Formula:
    return Formula(source, [objective], {r"\mathbb E": "the mean over the data"} | symbols)


FIGURE_ONE = Exhibit(
    "The whole paper in four steps",
    """This is Figure 1 of Menon and Williamson’s paper. Start from least squares on the density.
    Cap it, let it learn the cap, and absorb the integral. Step through, and watch the
    objective change with the picture.""",
    steps.four_steps,
    [
        Slider("q", "Area (q)", 0.2, 0.9, 0.7, percent=True, step=0.01, help="Used from step 3"),
        Slider("bandwidth", "Bandwidth", 0.3, 1.2, 0.6, log=True, help="Used at every step"),
    ],
    {
        steps.DENSITY: _step(
            "Density estimation (Eq. 9)",
            r"\min_f\ \mathbb E\,[-f] + \tfrac12\!\int\! f^2",
            {"f": "the fit; at best, the density"},
        ),
        steps.CAP: _step(
            "Partial density (Example 5)",
            r"\min_f\ \mathbb E\,[\alpha - f]_+ + \tfrac12\!\int\! (f \wedge \alpha)^2",
            {r"\alpha": "the cap, which you must choose", r"\wedge": "the smaller of the two"},
        ),
        steps.QUANTILE: _step(
            "Quantile control (Eq. 21)",
            r"\min_{f,\,\alpha}\ \mathbb E\,[\alpha - f]_+ + \tfrac12\!\int\! f^2 - q\alpha",
            {r"\alpha": "the cap, now learned", "q": "the area under the capped density"},
        ),
        steps.ABSORB: _step(
            "Kernel absorption (Eq. 24)",
            r"\min_{f,\,\alpha}\ \mathbb E\,[\alpha - f]_+"
            r" + \tfrac12\|f\|_{\bar k\vphantom{\big|}}^2 - q\alpha",
            {r"\|f\|_{\bar k}": "the integral and the smoothing, in one norm"},
        ),
    },
    [
        Experiment(
            "Take the last step",
            {"choice": steps.ABSORB},
            "Two unrelated solvers, one on a grid and one with no grid, differ by {gap:.2%} of "
            "the cap on average. Absorption changes the route, not the answer.",
        )
    ],
    choices=steps.STEPS,
    after="""The last objective is the one-class SVM’s with a different norm. We have now derived
    it, so we know what its score estimates: the capped density. The first three steps also carry
    a smoothing penalty, left out of their formulas as it is in the paper.""",
)

LESSON = Lesson(
    [KERNELS, QUADRATURE, FIGURE_ONE],
    Check(
        "What does the absorbed fit turn into as γ grows very large?",
        {
            "The one-class SVM": "For a large γ, λ/(λ + γ) is nearly λ/γ, so the absorbed kernel "
            "is the plain one rescaled. Drag γ to the right in the second figure to see them meet.",
            "A flat line": "The scores shrink, but so does the learned cap. Their ratio keeps its "
            "shape, which is all that a decision needs.",
            "The true density": "That is the other direction. A small γ lets more waves through, "
            "and with enough data the fit nears the capped density.",
        },
        right=0,
    ),
)
