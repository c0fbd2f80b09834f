"""The story for a room: four steps, each one sentence and one picture, live or recorded."""

from collections.abc import Sequence
from dataclasses import replace

from calibad_core.analysis import Result
from calibad_core.board.frame import Frame, Stepper
from calibad_core.checks.promise import trial_of
from calibad_core.checks.watch import Watch
from calibad_core.common.errors import CalibadError
from calibad_core.plots.pointing import dots_of, plain_note
from calibad_core.plots.result_scene import scene_of
from calibad_core.plots.story import data_view, usual_view
from calibad_core.plots.views import plain_view
from calibad_core.plots.watch import tally_view
from calibad_core.prose import story
from calibad_core.prose.cases import one_in
from calibad_core.prose.checks import tally_reading, watch_headline
from calibad_core.prose.findings import told_example

#: By the name that each has in an address.
STEPS = {
    "data": "The data",
    "usual": "What is usual",
    "standouts": "What stands out",
    "promise": "The promise",
}
#: So many cases are named on the picture.
NAMED = 5
SERIES_CAUTION = (
    "These rows follow one another, as in a time series. Those that were set aside resemble "
    "the rest more than later rows may."
)
Place = Sequence[float] | None


def _data(result: Result, zoom: Place) -> Frame:
    example = told_example(result)
    return Frame(
        [data_view(scene_of(result, None, 0, zoom))],
        headline=story.the_data(result),
        note=f"Source: {example.credit}" if example else f"From {result.judged.name}.",
    )


def _usual(result: Result, zoom: Place) -> Frame:
    example = told_example(result)
    learnt = "This was learnt from the rows alone. Nobody said which of them are ordinary."
    if result.has_new_rows:
        learnt = "This was learnt from the reference, before the new cases were seen."
    return Frame(
        [usual_view(scene_of(result, None, 0, zoom))],
        headline=story.the_usual(result),
        note=(example and example.usual) or learnt,
    )


def _standouts(result: Result, zoom: Place, probe: tuple[float, ...] | None) -> Frame:
    scene = scene_of(result, probe, NAMED, zoom).on_data_axes
    picture = plain_view(replace(scene, names=story.leading_names(result, NAMED)))
    return Frame(
        [picture],
        headline=story.what_stands_out(result),
        note=plain_note(result, probe) if probe else story.why_it_stands_out(result),
        probe=True,
        dots=dots_of(result),
    )


def _promise(result: Result, zoom: Place) -> Frame:
    """Every row that "Watch it work" would let arrive, at once."""
    try:
        trial, level = trial_of(result), result.settings.level
    except CalibadError as error:
        untested = "", "The promise cannot be tested", " on this table."
        return replace(_usual(result, zoom), headline=untested, note=str(error))
    tally, share = trial.tally(level), trial.chance(1, level).mean
    sentence, is_dependent = watch_headline(Watch.of(trial), level), result.question.dependence
    if share:
        # p-values come in steps, which few rows make coarse.
        rate = one_in(level if share > 0.85 * level else share)
        sentence = (
            f"About {rate} ordinary cases should raise an alarm, and ",
            f"{tally.alarms:,} of {tally.rows:,} unseen ones did",
            ", but later ones may differ." if is_dependent else ".",
        )
    note = f"{trial.source} {tally_reading(tally)} {SERIES_CAUTION if is_dependent else ''}"
    stream = Watch.of(trial).advanced(tally.rows)
    return Frame([tally_view(stream, level)], headline=sentence, note=note.strip())


def story_frame(
    result: Result, step: str, zoom: Place = None, probe: tuple[float, ...] | None = None
) -> Frame:
    if step == "standouts":
        frame = _standouts(result, zoom, probe)
    else:
        frame = {"data": _data, "usual": _usual, "promise": _promise}[step](result, zoom)
    return replace(frame, stepper=Stepper(STEPS, step), large=True)
