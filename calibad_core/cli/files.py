"""The command's files. Outputs appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from calibad_core.common.errors import CalibadError
from calibad_core.data.files import explained

STANDARD_STREAM = "-"
_INPUTS = {"file": "", "reference": "In the reference: ", "settings": "In the settings: "}
_OUTPUTS = {"report": "--report", "save_settings": "--save-settings", "output": "--output"}
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".gz", ".zip")


def check_files(flags: Mapping[str, Any]) -> dict[str, str]:
    """Proves that inputs exist and outputs can be written. Returns each output's flag and name."""
    flags = {"output": STANDARD_STREAM, **flags}
    outputs = {flag: flags[key] for key, flag in _OUTPUTS.items() if key in flags}
    inputs = {key: flags[key] for key in _INPUTS if flags.get(key, "-") != STANDARD_STREAM}
    taken = dict.fromkeys(inputs.values(), "is an input")
    for flag, name in outputs.items():
        for other, why in taken.items():
            if _is_same(name, other):
                raise CalibadError(f"{name!r} {why}. Give {flag} another file name.")
        taken[name] = f"already takes {flag}"
        if name != STANDARD_STREAM:
            with _writing(name), _draft(name):
                pass
        elif sys.stdout is None:
            raise CalibadError(f"Standard output is closed. Give {flag} a file name.")
    if Path(flags["output"]).suffix.lower() in _NOT_CSV:
        raise CalibadError("The scored table is written as CSV. Give --output a name ending .csv.")
    for key, name in inputs.items():
        try:
            with explained(name):
                os.stat(name)  # To open a named pipe would use it up.
        except CalibadError as error:
            raise CalibadError(f"{_INPUTS[key]}{error}") from None
    return outputs


def write_files(contents: Mapping[str, Iterable[bytes]]) -> None:
    """Writes each file as a draft, and gives the drafts their names once all are complete."""
    with ExitStack() as stack:
        drafts = {}
        for name, chunks in contents.items():
            with _writing(name):
                drafts[name] = stack.enter_context(_draft(name))
                with open(drafts[name] or name, "wb") as file:
                    file.writelines(chunks)
        for name, draft in drafts.items():
            if draft:
                with _writing(name):
                    draft.replace(os.path.realpath(name))


def write_standard_output(chunks: Iterable[bytes]) -> None:
    with _writing(STANDARD_STREAM):
        try:
            for chunk in chunks:
                rest = memoryview(chunk)
                # An unbuffered stream may take only a part, and fails when offered the rest.
                while rest:
                    rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()
        except OSError:
            # Python would otherwise fail again when it flushes the stream on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A request to stop removes drafts as Ctrl-C does, and exits with the shell's usual status."""
    stops = [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")]
    with ExitStack() as stack:
        for stop in stops if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(stop) == signal.SIG_DFL:
                signal.signal(stop, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, stop, signal.SIG_DFL)
        yield


@contextmanager
def _draft(name: str) -> Iterator[Path | None]:
    """An empty file beside the target, gone on exit. A device or pipe has none."""
    target, exists = Path(os.path.realpath(name)), os.path.exists(name)
    if exists and not (target.is_file() or target.is_dir()):
        yield None
        return
    if exists:
        target.open("ab").close()
    draft = target.with_name(f".calibad-{secrets.token_hex(6)}.part")
    try:
        draft.touch(exist_ok=False)
        with suppress(OSError):  # There may be no target yet, and some drives keep no permissions.
            shutil.copymode(target, draft)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _writing(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        shown = "standard output" if name == STANDARD_STREAM else repr(name)
        raise CalibadError(
            f"Cannot write {shown} ({error.strerror}). "
            "Check its folder and the free space, and close any program that has it open."
        ) from None


def _is_same(first: str, second: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)
