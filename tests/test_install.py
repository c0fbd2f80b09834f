"""The wheel holds everything: both commands work from it, in another folder."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.tables import pumps

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("install")
    site = scratch / "site"
    build = ["build", "--wheel", "--no-isolation", "--outdir", scratch, ROOT]
    subprocess.run([sys.executable, "-m", *build], check=True)
    install = ["pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", *install, *scratch.glob("*.whl")], check=True)
    return site


@pytest.fixture
def start(site):
    """Starts the installed command. Only the dependencies come from this environment."""
    dependencies = [entry for entry in sys.path if entry.endswith("-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *dependencies])}

    def start_(folder, *words):
        # -S keeps an editable install from filling any gap in the wheel.
        command = [sys.executable, "-S", site / "bin" / "calibad", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes)

    return start_


@pytest.mark.parametrize(("source", "target"), [("pages", "_app/pages"), ("calibad_core", "")])
def test_no_file_is_left_behind(site, source, target):
    def files(folder):
        return {x.relative_to(folder) for x in folder.rglob("*.*") if x.suffix != ".pyc"}

    assert files(ROOT / source) <= files(site / "calibad_core" / target)


def test_score(start, tmp_path):
    pumps().to_csv(tmp_path / "pumps.csv", index=False)
    out, err = start(tmp_path, "score", "pumps.csv", "--report", "report.html").communicate()
    assert len(out.splitlines()) == 301, err
    assert b"15 of 300 rows" in (tmp_path / "report.html").read_bytes()


def test_app(start, tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('The wrong app.')")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with start(tmp_path, "app", "--no-browser", f"--port={port}") as server:
        try:
            assert f"http://127.0.0.1:{port}" in server.stdout.readline()
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
                connection.request("GET", "/decide")
                assert connection.getresponse().status == 200
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=60) == ("", "")
        finally:
            server.kill()
