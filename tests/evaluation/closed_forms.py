"""The best possible excess-mass curves, where they are known exactly."""

import numpy as np

BEST_EXCESS_MASS = {
    "linear": lambda t: (1 - t / 2) ** 2,
    "gaussian": lambda t: 1 - 2 * np.pi * t * (1 - np.log(2 * np.pi * t)),
    "heavy_tail": lambda t: 1 - 8 * (2 * t) ** 0.5 + 9 * (2 * t) ** (2 / 3) - 4 * t,
}
