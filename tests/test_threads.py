"""Fits run on one thread, whichever thread asks, and leave the limits as they found them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from calibad_core import CalibratedAnomalyDetector
from calibad_core.common.threads import one_thread
from calibad_core.evaluation.baselines import BASELINES
from calibad_core.losses import LSIF

LIBRARIES = ThreadpoolController()
FREE, LIMITED = {"blas": {3}, "openmp": {3}}, {"blas": {1}, "openmp": {1}}
ROWS = np.random.default_rng(0).normal(size=(50, 1))


def limits():
    """As the calling thread sees them."""
    return {
        api: {pool["num_threads"] for pool in LIBRARIES.select(user_api=api).info()} for api in FREE
    }


def set_limits(count):
    """Not in a lasting `with` block, during which OpenBLAS would ignore every other thread."""
    LIBRARIES.limit(limits=count)
    with LIBRARIES.limit(limits=None):
        pass


@contextmanager
def worker():
    """Gives a function that makes calls in one lasting thread, as a server's pool does."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(set_limits, 3).result()
        yield lambda *call: thread.submit(*call).result()


@pytest.fixture
def workers():
    """Two threads that start from a limit of three, whatever the computer and its environment."""
    before = LIBRARIES.info()
    with worker() as first, worker() as second:
        assert first(limits) == second(limits) == FREE
        yield first, second
    set_limits(before)


def limits_in_a_detectors_fit():
    seen = []

    class Watched(LSIF):
        def ratio_link(self, density):
            seen.append(limits())
            return super().ratio_link(density)

    CalibratedAnomalyDetector(Watched(), gamma=0.1, bandwidth=1).fit(ROWS)
    return seen[0]


def limits_in_a_baselines_fit():
    class Watched(BASELINES["gaussian_mixture"]):
        def _fit(self, Z):
            self.seen = limits()

    return Watched().fit(ROWS).seen


@pytest.mark.parametrize("fit", [limits_in_a_detectors_fit, limits_in_a_baselines_fit])
def test_a_fit_is_limited_after_one_in_another_thread(workers, fit):
    for run in workers:
        assert run(fit) == LIMITED
        assert run(limits) == FREE


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_overlapping_fits_may_end_in_either_order(workers, first_to_end):
    fits = [(run, ExitStack()) for run in workers]
    for run, fit in fits:
        run(fit.enter_context, one_thread())
    during = [run(limits) for run in workers]
    (early, early_fit), (late, late_fit) = fits.pop(first_to_end), fits.pop()
    early(early_fit.close)
    alone = late(limits)
    late(late_fit.close)
    assert [*during, alone] == [LIMITED] * 3
    assert early(limits) == late(limits) == FREE
    assert early(limits_in_a_baselines_fit) == LIMITED


def test_nested_limits_are_lifted_after_an_error(workers):
    def fail():
        with one_thread():
            with one_thread():
                pass
            assert limits() == LIMITED
            raise KeyError

    first, second = workers
    with pytest.raises(KeyError):
        first(fail)
    assert first(limits) == FREE
    assert second(limits_in_a_baselines_fit) == LIMITED


def test_the_app_keeps_blas_to_one_thread_only_while_it_serves(workers):
    server, session = workers

    async def serve():
        import app

        assert limits() == FREE
        async with app.serving(app.app):
            assert session(limits)["blas"] == {1}
            assert session(limits_in_a_detectors_fit) == LIMITED
            assert session(limits)["blas"] == {1}

    server(asyncio.run, serve())
    assert server(limits) == session(limits) == FREE
