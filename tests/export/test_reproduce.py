import runpy
from pathlib import Path

import numpy as np
import pytest

from calibad_core.analysis import Settings, analyse
from calibad_core.analysis.samples import chosen_rows, sample_table
from calibad_core.analysis.settings import from_json
from calibad_core.data.reader import read_table
from calibad_core.export import python_script, scored_csv, settings_json
from tests.tables import MARKUP, QUICK, pumps, result_of


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_reproduces(script, result):
    Path("reproduce.py").write_text(script, encoding="utf-8")
    assert np.array_equal(runpy.run_path("reproduce.py")["result"].p_values, result.p_values)
    assert Path("calibad-scored.csv").read_bytes() == scored_csv(result)


@pytest.mark.parametrize("data", ["moons", "penguins"])
def test_built_in_data(data):
    settings = Settings(data=data, size=200, seed=3, loss="logistic", q=0.4, **QUICK)
    result = analyse(settings, chosen_rows(sample_table(settings), settings))
    script = python_script(result)
    assert_reproduces(script, result)
    assert len(script.splitlines()) < 35
    assert "drawn or erased" not in script
    assert "drawn or erased" in python_script(result, drawn=True)


def test_a_file_with_awkward_names():
    name = "it's {a} file.csv"
    content = pumps().rename(columns={"flow": MARKUP}).to_csv(index=False).encode()
    Path(name).write_bytes(content)
    result = result_of(read_table(content, name), log=("pressure",))
    assert_reproduces(python_script(result, (name, content)), result)


def test_pasted_reference_and_new_rows_in_a_file():
    name, text = '"""\nraise SystemExit\n', pumps().assign(x="'''\\").to_csv(sep="\t", index=False)
    content = pumps(100, 1, 10).to_csv(index=False, sep=";", decimal=",").encode()
    Path("new.csv").write_bytes(content)
    result = result_of(read_table(text, name), read_table(content, "new.csv"), fdr=0.2)
    assert_reproduces(python_script(result, (name, text), ("new.csv", content)), result)


def test_two_files_of_one_name_are_not_taken_for_one():
    old, new = (pumps(seed=seed).to_csv(index=False).encode() for seed in (0, 1))
    Path("a.csv").write_bytes(old)
    Path("new-a.csv").write_bytes(new)
    result = result_of(read_table(old, "a.csv"), read_table(new, "a.csv"))
    assert_reproduces(python_script(result, ("a.csv", old), ("a.csv", new)), result)


def test_saved_settings_name_the_columns_chosen_by_default():
    result = result_of(pumps())
    assert from_json(settings_json(result)) == result.settings.but(columns=("flow", "pressure"))
