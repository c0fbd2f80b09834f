"""What commit 9bb2190 released, and what it stored, still works. Never edit the stored files."""

import gzip
import json
import pickle
import re
import runpy
import shutil
from importlib import import_module
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from calibad_core.analysis.settings import from_json, from_query
from calibad_core.cli import main

STORED = Path(__file__).with_name("9bb2190")
DETECTORS = json.loads((STORED / "detectors.json").read_text())


@pytest.mark.parametrize(
    "line", (STORED / "imports.txt").read_text().splitlines(), ids=lambda line: line.split()[0]
)
def test_names_import_from_their_released_paths(line):
    path, *names = line.split()
    module = import_module(path)
    assert not [name for name in names if not hasattr(module, name)]


def test_the_command_keeps_its_flags(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    with pytest.raises(SystemExit):
        main(["score", "--help"])
    offered = set(re.findall(r"--[a-z][a-z-]*", capsys.readouterr().out))
    assert set((STORED / "score_flags.txt").read_text().split()) <= offered


# scikit-learn says this of any estimator that another version of it pickled.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", DETECTORS)
def test_a_pickled_detector_gives_the_same_answers(name):
    expected = DETECTORS[name]
    loaded = pickle.loads(gzip.decompress((STORED / f"{name}.pickle.gz").read_bytes()))
    for detector in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert detector.p_values(expected["rows"]) == pytest.approx(expected["p_values"])
        if "density" in expected:
            density = detector.density(expected["rows"])
            assert density == pytest.approx(expected["density"], rel=1e-5, abs=1e-9)
    assert loaded.get_params().keys() == type(loaded)().get_params().keys()


@pytest.mark.parametrize("name", ["example", "new_rows"])
def test_an_exported_script_scores_the_same_rows(name, tmp_path, monkeypatch):
    shutil.copy(STORED / "pumps.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    result = runpy.run_path(str(STORED / f"{name}_script.txt"))["result"]
    then, now = pd.read_csv(STORED / f"{name}_scored.csv"), pd.read_csv("calibad-scored.csv")
    assert list(now.columns[: then.shape[1]]) == list(then.columns)
    # Another processor may round two near-equal scores the other way.
    tail = then["p_value"] < 0.1
    assert now["p_value"][tail].tolist() == pytest.approx(then["p_value"][tail].tolist(), abs=0.011)
    assert (now["is_anomaly"] != then["is_anomaly"]).sum() <= 2
    assert result.fit.estimator.p_values([[1e3, 1e3]]) == 1 / 201


def test_a_settings_file_and_a_link_open_whole():
    text, link = (STORED / "settings.json").read_text(), (STORED / "link.txt").read_text().strip()
    stored = json.loads(text)
    del stored["calibad_settings"]
    for settings in (from_json(text), from_query(dict(parse_qsl(urlsplit(link).query)))):
        assert settings.model_dump(mode="json", include=set(stored)) == stored
