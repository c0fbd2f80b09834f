import gc
import pickle
import weakref

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from calibad_core.analysis import Settings, preview
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.common.kept import Step
from calibad_core.fitting.scoring import NEIGHBOURS, Neighbours
from calibad_core.question import question_of


def test_remembered_distances_are_those_of_the_points_as_they_now_are():
    rng = np.random.default_rng(0)
    rows, points = rng.normal(size=(2, 200, 2))
    neighbours = Neighbours.among(rows)
    for turn in range(6):
        points += turn == 3  # The same array, with other values.
        needed = rng.random(200) < 0.4
        expected = np.sort(cdist(points, rows))[:, :NEIGHBOURS].mean(axis=1) * needed
        found = neighbours.distance_where(points, needed)
        assert found == pytest.approx(expected)
        found += 1


def test_what_is_remembered_is_not_pickled_and_goes_with_its_owner():
    rows, points = np.random.default_rng(0).normal(size=(2, 200, 2))
    neighbours = Neighbours.among(rows)
    before = pickle.dumps(neighbours)
    answer = weakref.ref(neighbours.remembered(points, points.copy))
    assert answer() is neighbours.remembered(points.copy(), points.copy)
    assert pickle.dumps(neighbours) == before
    del neighbours
    gc.collect()
    assert answer() is None


@pytest.mark.parametrize("guide", ["none", "mixture"])
@pytest.mark.parametrize(
    "change",
    [
        {"gamma": 3.0},
        {"tail_mass": 0.5},
        {"bandwidth": 0.2},
        {"loss": "logistic"},
        {"capping": "full"},
        {"kernel": "matern"},
    ],
)
def test_a_preview_is_the_same_whatever_other_previews_left_behind(guide, change):
    settings = Settings(size=300, gamma=0.1, bandwidth=0.5, guide=guide)

    def map_after(others):
        rows = question_of(chosen_rows(sample_table(settings), settings))
        start = preview(settings, rows)
        vars(start.groundwork.samples[0]).update(problem=Step(), neighbours=Step())
        for other in others:
            assert preview(other, rows, start).fit.p_value_map.any()
        return preview(settings.but(**change), rows, start).fit.p_value_map

    assert np.array_equal(map_after([]), map_after([settings.but(gamma=0.2)]))
