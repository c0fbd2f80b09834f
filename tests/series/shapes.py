"""Made-up series, each a Series with dates as its index."""

import numpy as np
import pandas as pd

from calibad_core import score
from tests.tables import QUICK

WEEK = np.array([1.05, 1.1, 1.1, 1.05, 1, 0.6, 0.55])


def daily(days=180, seed=0, noise=0.03, start="2024-01-01"):
    """About 1,000 on a weekday, and 600 at the weekend."""
    dates = pd.date_range(start, periods=days)
    factors = np.random.default_rng(seed).lognormal(0, noise, days)
    return pd.Series(1000 * WEEK[dates.day_of_week] * factors, dates).round()


def hourly(days=56, seed=0, start="2025-01-06"):
    times = pd.date_range(start, periods=24 * days, freq="h")
    usual = (200 + 80 * np.sin(np.pi * times.hour / 24) ** 2) * WEEK[times.day_of_week] ** 0.5
    return pd.Series(np.random.default_rng(seed).normal(usual, 6), times)


def sites(count=8, days=100, seed=0):
    """A long table in which all sites feel the same weather."""
    rng = np.random.default_rng(seed)
    weather = rng.lognormal(0, 0.15, days)
    table = {
        f"S{x}": (daily(days, seed * 99 + x) * weather * (1 + x)).round() for x in range(count)
    }
    wide = pd.DataFrame(table).rename_axis(index="date", columns="site")
    return wide.stack().rename("bikes").reset_index()


def judged(series, **options):
    return score(series, given="date", **QUICK, **options)


def clear_episodes(found):
    """Each as its kind, its first day and its last."""
    clear = found.episodes.query("stands_apart == 'clearly'").sort_values("start")
    return [(x.kind, f"{x.start:%Y-%m-%d}", f"{x.end:%Y-%m-%d}") for x in clear.itertuples()]
