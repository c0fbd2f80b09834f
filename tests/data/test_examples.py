import numpy as np
import pytest

from calibad_core.data.examples import EXAMPLES

ROWS = {
    "penguins": 342,
    "engel": 235,
    "airports": 3376,
    "states": 51,
    "seattle_weather": 1461,
    "breast_cancer": 378,
    "births": 1826,
    "engel_given_income": 235,
    "penguins_within_species": 342,
}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_example_has_its_rows_and_columns(example):
    table = example.load()
    assert len(table) == ROWS[example.name]
    assert np.isfinite(table[list(example.columns)].to_numpy()).all()
    assert table[example.identifier or example.given[0]].is_unique


def test_malignant_samples_are_the_rare_large_ones():
    example = EXAMPLES["breast_cancer"]
    radius = example.load().groupby(example.label_column)["Worst radius"]
    assert radius.size().to_dict() == {0: 357, 1: 21}
    assert radius.mean()[1] > radius.mean()[0]
