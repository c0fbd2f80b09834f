"""The last release, which benchmarks run beside today's code."""

import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "f439e1f"
ROOT = Path(__file__).parent.parent


@contextmanager
def released_code() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)
