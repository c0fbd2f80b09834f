"""The paper's Figure 1: four objectives for the LSIF loss, each one change from the last."""

import numpy as np

from calibad_core.lessons.figures.absorption import LAW
from calibad_core.lessons.figures.common import loss_lines, truth_line
from calibad_core.lessons.fitting import axis_of, fitted, shortfall, simulated, unclipped_density
from calibad_core.lessons.parts import View
from calibad_core.losses import cap_loss
from calibad_core.plots import Axis, Panel, figure, marks, palette

STEPS = DENSITY, CAP, QUANTILE, ABSORB = "1. Density", "2. Cap", "3. Quantile", "4. Absorb"
#: The cap of the second step, which has to be guessed.
GUESS = 1.4
_SAMPLE = simulated(LAW, 600, gamma=0.05, bounds=None)
_CAPTIONS = {
    DENSITY: "Data pulls every score up, and background pushes it down.",
    CAP: "Beyond the cap both losses are flat, so neither pulls.",
    QUANTILE: "The background’s loss is whole again, and q moves the kink.",
    ABSORB: "The background’s loss (dashed) now lives inside the kernel.",
}


def four_steps(q: float, bandwidth: float, choice: str) -> View:
    """The fit and the losses at one step, over the fit of the step before."""
    sample = _SAMPLE.but(bandwidth=bandwidth)
    every = (
        sample.but(capping="none"),
        sample.but(capping="full", alpha=GUESS),
        sample.but(q=q),
        sample.but(q=q, solver="absorbed"),
    )
    step, x = STEPS.index(choice), axis_of(LAW, points=200)
    settings, detector = every[step], fitted(every[step])
    fit, alpha = unclipped_density(detector, x), detector.alpha_
    before = unclipped_density(fitted(every[max(step - 1, 0)]), x)
    gap = float(np.abs(fit - before).mean() / alpha)

    scores = np.linspace(0, 2.4, 241)
    loss = cap_loss("lsif", alpha, settings.capping)
    prices = loss_lines(loss, scores, scores)
    if choice == ABSORB:
        prices[1] = loss_lines(loss, scores, scores, ghost=True)[1]
    fits = [truth_line(x, LAW.pdf(x[:, None])), marks.line(x, fit, name="Fit")]
    if step:
        fits.insert(0, marks.line(x, before, palette.AXIS, "Step before", width=6))
        fits.append(marks.horizontal_line(alpha, "cap (α)", palette.CAP))
        prices.append(marks.vertical_line(alpha, "cap (α)", palette.CAP))
    headline = {
        DENSITY: ("Least squares fits ", "the whole density", ", peak and all."),
        CAP: ("Only the tail is fitted, under ", f"a cap guessed at {alpha:.2f}", "."),
        QUANTILE: ("Given q, the fit ", f"learns its own cap of {alpha:.2f}", "."),
        ABSORB: ("With no integral at all, the fit ", f"moves by {gap:.2%}", " of the cap."),
    }[choice]
    panels = [
        Panel(
            figure(prices, Axis("Score (f)", (0, 2.4), grid=False), Axis("Loss", (-2.5, 3.2))),
            "The losses",
            _CAPTIONS[choice],
            f"The partial losses at step {choice}. {_CAPTIONS[choice]}",
        ),
        Panel(
            figure(fits, Axis("x", (0, 1), grid=False), Axis("Density", (0, 2.6))),
            "The fit",
            "The same rows and the same kernel at every step.",
            f"The fit to a bell curve at step {choice}. {''.join(headline)}",
        ),
    ]
    return View(panels, headline, {"gap": gap}, settings, shortfall(detector))
