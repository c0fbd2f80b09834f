"""`ContextDetector` as a scikit-learn citizen."""

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import parametrize_with_checks

from calibad_core import CalibadError, CalibratedAnomalyDetector, ContextDetector
from calibad_core.evaluation.baselines import Calibrated
from tests.context.tables import line
from tests.tables import QUICK

_TOO_WIDE = "it fits {} columns, and at most two are judged beside the context"
_DIFFERS = {
    "check_outliers_fit_predict": "fit_predict ranks out of fold; predict takes rows as new",
    "check_n_features_in_after_fitting": _TOO_WIDE.format(4),
    "check_positive_only_tag_during_fit": _TOO_WIDE.format(4),
    "check_estimators_dtypes": _TOO_WIDE.format(5),
    "check_dtype_object": _TOO_WIDE.format(10),
}
DETECTOR = CalibratedAnomalyDetector(bandwidth=QUICK["bandwidth"], gamma=QUICK["gamma"])


@pytest.mark.filterwarnings("ignore::calibad_core.CalibadWarning")  # The checks use few rows.
@parametrize_with_checks(
    [ContextDetector(0, detector=DETECTOR)], expected_failed_checks=lambda _: _DIFFERS
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64, object])
def test_what_the_wide_checks_ask_holds_of_a_narrow_table(dtype):
    X = (100 * line()[["x", "y"]].to_numpy() - 500).round()
    detector = ContextDetector(0, detector=DETECTOR)
    expected = detector.fit(X).p_values(X)
    np.testing.assert_array_equal(detector.fit(X.astype(dtype)).p_values(X.astype(dtype)), expected)
    assert detector.n_features_in_ == 2
    with pytest.raises(CalibadError, match="X has 1 features, but ContextDetector is expecting 2"):
        detector.predict(X[:, :1].astype(dtype))


@pytest.mark.parametrize("foreign", [IsolationForest(), "knn", ContextDetector()], ids=repr)
def test_a_foreign_detector_is_refused_with_the_remedy(foreign):
    with pytest.raises(CalibadError, match=r"wrap .* in `Calibrated`"):
        ContextDetector("x", detector=foreign).fit(line()[["x", "y"]])


def test_a_wrapped_detector_judges_in_context():
    detector = ContextDetector(["x", "shop"], detector=Calibrated(KernelDensity())).fit(line())
    assert detector.predict(line(2).assign(x=5, y=15, shop=["South", "North"])).tolist() == [1, -1]
