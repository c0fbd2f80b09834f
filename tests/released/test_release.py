"""What each release stored still opens, and its manual still holds. Never edit the stored files."""

import gzip
import json
import pickle
import re
import runpy
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from calibad_core import CalibadError, load
from calibad_core.analysis.settings import from_json, from_query
from calibad_core.cli import main

HERE = Path(__file__).parent
FIRST, SECOND = RELEASES = HERE / "9bb2190", HERE / "a340008"
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
DETECTORS = [
    pytest.param(release / f"{name}.pickle.gz", answers, id=f"{release.name}-{name}")
    for release in RELEASES
    for name, answers in json.loads((release / "detectors.json").read_text()).items()
]


@pytest.mark.parametrize("page", sorted(SECOND.glob("manual/*")), ids=lambda page: page.stem)
def test_the_released_manuals_examples_run_unchanged(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n},{n % 7}\n" for n in range(20))
    Path("readings.csv").write_text(f"flow,pressure\n{rows}")
    runpy.run_path(str(page))


@every_release
def test_the_command_keeps_its_flags(release, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    with pytest.raises(SystemExit):
        main(["score", "--help"])
    offered = set(re.findall(r"--[a-z][a-z-]*", capsys.readouterr().out))
    assert set((release / "score_flags.txt").read_text().split()) <= offered


# scikit-learn says this of any estimator that another version of it pickled.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(("path", "expected"), DETECTORS)
def test_a_pickled_detector_gives_the_same_answers(path, expected):
    with gzip.open(path) as file:
        loaded = load(file)
    detectors = [loaded, pickle.loads(pickle.dumps(loaded))]
    if path.parent != FIRST:
        detectors.append(pickle.loads(gzip.decompress(path.read_bytes())))
    for detector in detectors:
        assert isinstance(detector.warnings_at(0.05), list)
        assert detector.p_values(expected["rows"]) == pytest.approx(expected["p_values"])
        if "density" in expected:
            density = detector.density(expected["rows"])
            assert density == pytest.approx(expected["density"], rel=1e-5, abs=1e-9)
    assert loaded.get_params().keys() == type(loaded)().get_params().keys()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_first_release_detector_opens_by_path_and_refits_without_a_guide(tmp_path):
    path = tmp_path / "detector.pickle"
    path.write_bytes(gzip.decompress((FIRST / "default.pickle.gz").read_bytes()))
    rows = pd.read_csv(FIRST / "example_scored.csv")[["x", "y"]].to_numpy()
    assert load(path).fit(rows).guide_ is None


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no file"), (b"", "cut short"), (b"a,b", "not a pickle"), (b"cgone\nX\n.", "not here")],
)
def test_load_says_what_is_wrong_with_a_file(content, message, tmp_path):
    if content is not None:
        (tmp_path / "model").write_bytes(content)
    with pytest.raises(CalibadError, match=message):
        load(tmp_path / "model")


@every_release
@pytest.mark.parametrize("name", ["example", "new_rows"])
@pytest.mark.usefixtures("rows_as_given")
def test_an_exported_script_scores_the_same_rows(release, name, tmp_path, monkeypatch):
    """On the folds that the release drew, which followed the order of the file."""
    shutil.copy(release / "pumps.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    result = runpy.run_path(str(release / f"{name}_script.txt"))["result"]
    then, now = pd.read_csv(release / f"{name}_scored.csv"), pd.read_csv("calibad-scored.csv")
    assert list(now.columns[: then.shape[1]]) == list(then.columns)
    # Another processor may round two near-equal scores the other way.
    tail = then["p_value"] < 0.1
    assert now["p_value"][tail].tolist() == pytest.approx(then["p_value"][tail].tolist(), abs=0.011)
    assert (now["is_anomaly"] != then["is_anomaly"]).sum() <= 2
    assert result.estimator.p_values([[1e3, 1e3]]) == 1 / (len(result.reference.X) + 1)


@every_release
def test_a_settings_file_and_a_link_open_whole(release):
    text, link = (release / "settings.json").read_text(), (release / "link.txt").read_text().strip()
    stored = json.loads(text)
    del stored["calibad_settings"]
    for settings in (from_json(text), from_query(dict(parse_qsl(urlsplit(link).query)))):
        assert settings.model_dump(mode="json", include=set(stored)) == stored
