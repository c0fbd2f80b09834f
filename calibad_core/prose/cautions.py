"""What could make a verdict or a promised rate falsely reassuring."""

import numpy as np

from calibad_core.analysis.reference import labelled_rows
from calibad_core.analysis.result import Result
from calibad_core.analysis.rows import Rows
from calibad_core.analysis.wording import standing
from calibad_core.prose.context import context_cautions
from calibad_core.prose.names import some_names
from calibad_core.prose.passed_over import not_examined
from calibad_core.text import counted, listed


def reference_cautions(rows: Rows) -> list[str]:
    """About anomalies among the rows that new ones are compared with."""
    if not rows.new:
        return []
    reference, verdict, found = rows.reference, rows.reference_verdict, []
    if len(verdict.named):
        names = some_names(reference, verdict.rows if len(verdict.rows) else verdict.doubtful)
        are_both = len(verdict.rows) and len(verdict.doubtful)
        more = f", and {len(verdict.doubtful):,} more may" if are_both else ""
        found.append(f"In the reference, {standing(verdict)} ({names}){more}.")
    if count := len(labelled_rows(reference)):
        found.append(f"The reference has {counted(count, 'row')} labelled as anomalous.")
    advice = "New rows like those can pass as ordinary, unless those are left out of the reference."
    return [" ".join([*found, advice])] if found else []


def cautions(rows: Rows) -> list[str]:
    """What could make the verdict, or a promised rate, falsely reassuring."""
    messages = reference_cautions(rows)
    if rows.dependence:
        effect = "Unusual rows may come in runs, which makes the verdict less sure."
        if rows.new:
            effect = "Drift alone can raise alarms, so no rate of false alarms is promised."
        messages.append(" ".join([*rows.dependence, effect]))
    if rows.verdict.note:
        messages.append(rows.verdict.note)
    messages += not_examined(rows)
    if rows.unexamined:
        messages.append(
            f"Other measurements were not examined, such as {listed(rows.unexamined)}. "
            "A row may stand apart in those."
        )
    return messages


def all_warnings(result: Result) -> list[str]:
    """About the rows of each table, then about the verdict, the model and the decision."""
    reference, judged = result.reference, result.judged
    about_the_model = [*context_cautions(result), *result.warnings]
    if not result.has_new_rows:
        return [*reference.warnings, *cautions(result.rows), *about_the_model]
    messages = [f"Reference: {message}" for message in reference.warnings]
    messages += [f"New rows: {message}" for message in judged.warnings]
    if np.array_equal(reference.X, judged.X):
        messages.append(
            "The new rows are the reference itself, so they look more ordinary than they are. "
            "To rank a table's own rows, use it alone."
        )
    return [*messages, *cautions(result.rows), *about_the_model]
