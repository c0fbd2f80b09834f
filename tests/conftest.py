import numpy as np
import pytest


@pytest.fixture
def rows_as_given(monkeypatch):
    """Fits draw their folds from the rows' given order, so that a test can know and hold them."""
    monkeypatch.setattr(
        "calibad_core.fitting.groundwork.canonical_order", lambda X: np.arange(len(X))
    )
