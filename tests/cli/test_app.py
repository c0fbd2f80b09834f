import socket

import pytest

from calibad_core.cli import launch, main
from calibad_core.cli.arguments import parse


@pytest.fixture
def busy_port():
    with socket.create_server((launch.LOOPBACK, 0)) as server:
        yield server.getsockname()[1]


def test_the_app_is_the_default():
    assert parse([]) == {"command": "app"}
    assert parse(["--port=9000", "--no-browser"]) == parse(
        ["app", "--no-browser", "--port", "9000"]
    )


@pytest.mark.parametrize("words", [["--help"], ["--version"], ["app", "-h"], ["score", "-h"]])
def test_help_and_version(capsys, words):
    with pytest.raises(SystemExit, match="0"):
        main(words)
    assert "calibad" in capsys.readouterr().out


def test_a_busy_port_is_one_line(capsys, busy_port):
    assert main(["app", "--port", str(busy_port)]) == 2
    assert capsys.readouterr().err.startswith(f"calibad: Port {busy_port} is in use.")


def test_a_busy_usual_port_is_passed_over(monkeypatch, busy_port):
    with socket.create_server((launch.LOOPBACK, 0)) as spare:
        free = spare.getsockname()[1]
    monkeypatch.setattr(launch, "USUAL_PORTS", [busy_port, free])
    assert launch.free_port(launch.LOOPBACK, None) == free


@pytest.mark.parametrize("words", [["--port", "70000"], ["--port", "x"], ["data.csv"]])
def test_bad_flags_are_one_line(capsys, words):
    assert main(words) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_the_browser_opens_once_the_server_answers(monkeypatch, busy_port):
    opened = []
    monkeypatch.setattr(launch.webbrowser, "open", opened.append)
    launch._announce(launch.LOOPBACK, busy_port, browser=False)
    launch._announce(launch.LOOPBACK, busy_port, browser=True)
    assert opened == [f"http://127.0.0.1:{busy_port}"]
