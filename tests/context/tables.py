"""Small seeded tables with a context."""

import numpy as np
import pandas as pd


def series(days=28, start="2024-01-01", seed=0):
    """About 100 at 06:00 and 18:00, 150 at noon and 50 at midnight."""
    times = pd.date_range(start, periods=24 * days, freq="h")
    load = 100 - 50 * np.cos(2 * np.pi * times.hour / 24)
    return pd.DataFrame({"t": times, "load": np.random.default_rng(seed).normal(load, 2).round(1)})


def line(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    x, shop = rng.uniform(0, 10, rows), rng.choice(["North", "South"], rows)
    return pd.DataFrame({"x": x, "y": rng.normal(3 * x + 20 * (shop == "North")), "shop": shop})
