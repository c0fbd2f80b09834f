import html
import re
from dataclasses import replace

import pytest

from calibad_core.cli import main
from calibad_core.export import course
from calibad_core.export.course import FILES, course_files
from calibad_core.export.exhibit_recording import recording_of
from calibad_core.export.formulas import maths
from calibad_core.lessons import TITLES, load_lesson
from calibad_core.lessons.parts import MANY_SAMPLES, NEW_SAMPLE, Formula, View
from tests.lessons.catalogue import FIGURES, LESSONS, PLAN


@pytest.mark.parametrize("name", TITLES)
def test_every_formula_becomes_mathml_with_no_latex_left(name):
    for exhibit in load_lesson(name).exhibits:
        given = exhibit.formula
        for formula in [given] if isinstance(given, Formula) else given.values():
            for latex in (*formula.lines, *formula.symbols):
                assert "\\" not in maths(latex), latex


def test_each_recorded_frame_is_the_figure_at_its_own_values():
    exhibit = load_lesson("regret").exhibits[0]
    frames = recording_of(exhibit, 3).frames
    for frame in frames:
        view = exhibit.view(**frame["values"], choice=frame["choice"])
        assert frame["headline"] == view.headline
    for experiment in exhibit.experiments:
        assert frames[frames[-1]["presses"][experiment.label]]["claim"] == exhibit.claim(experiment)


@pytest.mark.parametrize(("figure", "plan"), PLAN, ids=dict(PLAN))
def test_controls_lead_where_they_do_in_the_app(figure, plan, monkeypatch):
    """Each frame's headline is made to hold its controls, which spares the fits."""
    name, number = FIGURES[figure]
    real = LESSONS[name].exhibits[number]
    exhibit = replace(real, experiments=[replace(x, claim="") for x in real.experiments])
    monkeypatch.setattr(type(exhibit), "view", lambda _, **values: View([], values, {}))
    recording = recording_of(exhibit)
    frames, tries = recording.frames, [x.label for x in exhibit.experiments]

    def press(frame, label):
        after = frames[frame["presses"][label]]
        assert after["headline"] == exhibit.pressed(label, frame["headline"]), label
        return after

    def slide_each(frame, **sample):
        for slider in exhibit.sliders_at(exhibit.defaults):
            track = recording.tracks[frame["tracks"][slider.name]]
            assert {slider.low, frame["headline"][slider.name], slider.high} <= dict(track).keys()
            for value, place in track:
                assert frames[place]["headline"] == frame["headline"] | sample | {
                    slider.name: value
                }

    frame = frames[0]
    assert frame["headline"] == exhibit.defaults
    for label in plan:
        frame = press(frame, label)
    for label in tries:
        slide_each(press(frames[0], label))
        if exhibit.spread:
            press(press(press(frame, label), NEW_SAMPLE), MANY_SAMPLES)
    for frame in frames:
        for label in (*tries, *exhibit.choices):
            press(frame, label)
        if not (frame["headline"].get("seed") or frame["headline"].get("many")):
            slide_each(frame)
    if exhibit.spread:
        slide_each(press(frames[0], NEW_SAMPLE), seed=0)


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
