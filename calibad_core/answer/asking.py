"""`score`: read the tables, choose their columns, fit, and decide."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from functools import partial
from os import PathLike
from typing import Any

from calibad_core.analysis import Settings, analyse
from calibad_core.analysis.pairing import paired, shared_column
from calibad_core.analysis.samples import chosen_rows
from calibad_core.analysis.settings import FILE
from calibad_core.answer.answer import Answer
from calibad_core.answer.options import READING, settings_of
from calibad_core.answer.since import cut, with_date_given
from calibad_core.answer.sources import Source, table_of, with_row_labels
from calibad_core.common.errors import CalibadError
from calibad_core.common.text import counted, quoted
from calibad_core.data.dataset import Dataset
from calibad_core.data.reader import Table
from calibad_core.data.reader.frames import column_name
from calibad_core.prose.cautions import cautions
from calibad_core.question import Question, question_of
from calibad_core.question.context_search import best_offer, with_telling_date

_MANY_ROWS = 100_000
_Choose = Callable[[Table, Settings], Dataset]


def score(
    data: Source,
    columns: str | int | Sequence[str | int] | None = None,
    *,
    reference: Source | None = None,
    since: str | date | None = None,
    settings: Settings | str | PathLike[str] | None = None,
    progress: Callable[[str], object] = lambda step: None,
    **options: Any,
) -> Answer:
    """Which rows are unusual, and whether any stands apart.

    Parameters
    ----------
    data : a frame or series of pandas, Polars or Arrow, an array, or the path of a file
        Rows with gaps stay, unscored. An index of dates can be the context.
    columns : one or two names
        By default, the first measurements.
    reference : the same kinds as ``data``
        Ordinary rows to fit. ``data`` then holds new rows. Without it, they rank each other.
    since : a date, or "last" for the table's last day
        Judge only the rows from then on. The earlier rows are their reference.
    settings : Settings, or the path of a settings file
        The other arguments override it.
    progress : a function that is told of each step, such as ``print``
    **options : any flag of ``calibad score``, with underscores
        Such as ``given="wind"``, ``side="low"``, ``level=0.01``, ``log="price"`` or ``id="name"``.
    """
    if columns is not None:
        options["columns"] = columns
    chosen = settings_of(options, settings, reference is not None, since is not None)
    # A table that is already read may be a built-in one, which brings its own columns.
    if not isinstance(data if reference is None else reference, Table) or settings is None:
        chosen = chosen.but(data=FILE)
    progress("Reading")
    choose = partial(_chosen, seeks_date=settings is None or "columns" in options)
    if since is not None:
        whole, chosen = _own_rows(data, chosen, _chosen_in_time)
        question = cut(whole, since, chosen)
    elif reference is None:
        whole, chosen = _own_rows(data, chosen, choose)
        question = question_of(whole)
    else:
        question, chosen = _pair(data, reference, chosen, choose)
    progress(f"Fitting {counted(question.reference.row_count, 'row')}")
    if question.judged.row_count >= _MANY_ROWS:
        # These are kept for the summary, and a second core can begin on them.
        helper = ThreadPoolExecutor(1)
        helper.submit(lambda: (cautions(question), chosen.given and best_offer(question.reference)))
        helper.shutdown(wait=False)
    return Answer(analyse(chosen, question))


def _own_rows(data: Source, settings: Settings, choose: _Choose) -> tuple[Dataset, Settings]:
    with _errors_about(""):
        table = table_of(data, settings.read_options)
        settings = _with_whole_labels(settings, table)
        if settings.identifier is None:
            table, labels = with_row_labels(table, data)
            settings = settings.but(identifier=labels)
        return choose(table, settings), settings


def _pair(
    data: Source, reference: Source, settings: Settings, choose: _Choose
) -> tuple[Question, Settings]:
    with _errors_about("In the reference: ", "reference_"):
        table = table_of(reference, settings.read_options)
        settings = _with_whole_labels(settings, table)
        # If the reference has the identifier or label too, neither is taken for a measurement.
        identifier = shared_column(table, settings.new_identifier) or settings.identifier
        label = shared_column(table, settings.new_label) or settings.label
        fitted = choose(table, settings.but(identifier=identifier, label=label))
    with _errors_about("In the new rows: "):
        new = table_of(data, settings.new_read_options)
        if settings.new_identifier is None and identifier is None and not fitted.name_column:
            new, labels = with_row_labels(new, data)
            settings = settings.but(new_identifier=labels)
        return paired(fitted, new, settings), settings


def _with_whole_labels(settings: Settings, table: Table) -> Settings:
    """Where columns have two levels, ``("flow", "mean")`` is one name and not two."""
    if table.frame is None or table.frame.columns.nlevels == 1:
        return settings
    joined = {x: column_name(getattr(settings, x)) for x in ("columns", "given", "log")}
    return settings.but(**{x: (name,) for x, name in joined.items() if name in table.columns})


def _chosen(table: Table, settings: Settings, seeks_date: bool) -> Dataset:
    dataset = chosen_rows(table, settings, seeks_date)
    for name in settings.log:
        if table.find(name) not in (*dataset.columns, dataset.given.x):
            raise CalibadError(
                f"{quoted(name)} is on a log scale but not used. Add it to the columns.",
                settings=("columns",),
            )
    return dataset


def _chosen_in_time(table: Table, settings: Settings) -> Dataset:
    dataset = _chosen(table, with_date_given(table, settings), seeks_date=False)
    return dataset if settings.selection.named_context else with_telling_date(dataset)


@contextmanager
def _errors_about(table: str, prefix: str = "") -> Iterator[None]:
    """Adds to an error which table it is about, and names that table's own options."""
    try:
        yield
    except CalibadError as error:
        names = tuple(prefix + name if name in READING else name for name in error.settings)
        raise CalibadError(f"{table}{error}", settings=names) from None
