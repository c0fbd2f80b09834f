"""A person's files in the session: each is read only once, and freed when it is removed."""

import gc

from calibad_core.workspace import files
from calibad_core.workspace.slots import Role, Upload
from calibad_core.workspace.state import Outcome
from pages.ui.session.state import session
from pages.ui.session.steps import SessionSteps


def take_file(role: Role, upload: Upload) -> bool:
    """Whether it was accepted."""
    outcome = session().act(files.take_file, role, upload)
    _keep_table(role, outcome)
    return outcome is not None


def choose_sheet(role: Role, sheet: str) -> None:
    _keep_table(role, session().act(files.choose_sheet, role, sheet))


def _keep_table(role: Role, outcome: Outcome | None) -> None:
    if outcome and outcome.table:
        workspace = outcome.workspace
        inputs = workspace.slot(role).upload, role.read_options(workspace.settings)
        session().steps.tables[role].put(inputs, outcome.table)


def remove_file(role: Role) -> None:
    """Frees the file and all that was made from it, so this alone cannot be undone."""
    current = session()
    current.act(files.remove_file, role)
    current.steps = SessionSteps()
    gc.collect()  # The app does not collect after each run, and errors hold cycles.
