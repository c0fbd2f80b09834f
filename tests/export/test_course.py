import html
import re

import pytest

from calibad_core.cli import main
from calibad_core.export import course
from calibad_core.export.course import FILES, course_files, recording_of
from calibad_core.export.formulas import maths
from calibad_core.lessons import TITLES, load_lesson
from calibad_core.lessons.parts import Formula


@pytest.mark.parametrize("name", TITLES)
def test_every_formula_becomes_mathml_with_no_latex_left(name):
    for exhibit in load_lesson(name).exhibits:
        given = exhibit.formula
        for formula in [given] if isinstance(given, Formula) else given.values():
            for latex in (*formula.lines, *formula.symbols):
                assert "\\" not in maths(latex), latex


def test_each_recorded_frame_is_the_figure_at_its_own_values():
    exhibit = load_lesson("regret").exhibits[0]
    recording = recording_of(exhibit, 4)
    for experiment in exhibit.experiments:
        take, start = recording.takes[recording.jumps[experiment.label]], exhibit.tried(experiment)
        assert recording.frames[take.start]["claim"] == exhibit.claim(experiment)
        assert list(take.tracks) == [slider.name for slider in exhibit.sliders]
        for name, track in take.tracks.items():
            assert (start[name], take.start) in track
            for value, place in track:
                view = exhibit.view(**start | {name: value})
                assert recording.frames[place]["headline"] == view.headline


def test_pages_hold_the_words_and_every_link_stays_in_the_course():
    files = course_files(["regret", "links"], most_stops=2)
    words = html.unescape(re.sub("<[^>]*>", "", files["links.html"]))
    lesson = load_lesson("links")
    for text in (lesson.exhibits[1].prose, lesson.exhibits[0].after, *lesson.quiz.replies.values()):
        assert " ".join(text.replace("*", "").split()) in words
    for name in ("index.html", "regret.html", "links.html"):
        for target, anchor in re.findall(r'(?:href|src)="(?!data:)([^"#]*)#?([^"]*)"', files[name]):
            assert not anchor or f'id="{anchor}"' in files[target or name]
            assert (target or name) in files


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command, on one short lesson. Gives its status and message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(course, "course_files", lambda announce: course_files(["regret"], 2))
    return lambda *words: (main(["course", *words]), capsys.readouterr().err)


def test_the_command_makes_its_folder_and_will_not_write_there_twice(run, tmp_path):
    status, message = run("site/term 1")
    folder = tmp_path / "site" / "term 1"
    written = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert (status, set(written)) == (0, {"index.html", "calibad.js", "regret.html"})
    assert set(written) < set(FILES)
    assert "Wrote 3 files" in message
    status, message = run("site/term 1")
    assert status == 2
    assert "already holds index.html and 2 more" in message
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == written


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        (".", "already holds capping.html, and nothing is overwritten"),
        ("capping.html", "is not a folder"),
        ("capping.html/inner", "Cannot write in"),
        ("", "Name a folder"),
        ("-", "Name a folder"),
    ],
)
def test_a_bad_folder_is_refused_in_one_line(run, tmp_path, folder, cause):
    (tmp_path / "capping.html").write_text("my notes")
    status, message = run(folder)
    assert (status, message.count("\n")) == (2, 1)
    assert cause in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my notes"]


def test_an_interrupted_build_leaves_nothing(run, tmp_path, monkeypatch):
    def interrupted(announce):
        raise KeyboardInterrupt

    monkeypatch.setattr(course, "course_files", interrupted)
    assert run("site/course")[0] == 130
    assert not list(tmp_path.iterdir())
