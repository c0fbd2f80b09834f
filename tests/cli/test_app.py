import errno
import os
import socket
import subprocess
import sys
from unittest.mock import MagicMock, Mock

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


def test_a_reserved_port_is_passed_over_unless_it_was_asked_for(monkeypatch, capsys):
    def create_server(address, family):
        if address[1] < 8503:
            raise OSError(errno.EACCES, "Reserved")
        return socket.socket()

    monkeypatch.setattr(socket, "create_server", create_server)
    assert launch.free_port(launch.LOOPBACK, None) == 8503
    assert main(["--port", "8502"]) == 2
    assert capsys.readouterr().err.startswith("calibad: Port 8502 is reserved.")


@pytest.mark.parametrize(
    ("variables", "words", "address", "opens"),
    [
        ({}, [], ("127.0.0.1", None), True),
        ({"ADDRESS": "", "PORT": ""}, [], ("127.0.0.1", None), True),
        ({"ADDRESS": "::1", "PORT": "9001", "HEADLESS": "true"}, [], ("::1", 9001), False),
        ({"ADDRESS": "::", "PORT": "x"}, ["--host=::1", "--port=9002"], ("::1", 9002), True),
    ],
)
def test_flags_outrank_the_environment(monkeypatch, variables, words, address, opens):
    for name in ("ADDRESS", "PORT", "HEADLESS"):
        monkeypatch.delenv(f"STREAMLIT_SERVER_{name}", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(f"STREAMLIT_SERVER_{name}", value)
    serve, thread = Mock(), Mock()
    monkeypatch.chdir(".")
    monkeypatch.setattr(launch, "free_port", lambda host, port: port)
    monkeypatch.setattr(launch.threading, "Thread", thread)
    monkeypatch.setattr(
        launch.runpy, "run_path", lambda _: {"serve": serve, "url_once_serving": str}
    )
    assert main(words) == 0
    flags = {f"--server.address={address[0]}", f"--server.port={address[1]}"}
    assert flags <= set(serve.call_args.args[1])
    assert thread.call_args.kwargs["args"] == (*address, str, opens)


def test_a_bad_port_in_the_environment_is_named(monkeypatch, capsys):
    monkeypatch.setenv("STREAMLIT_SERVER_PORT", "http")
    assert main([]) == 2
    assert "STREAMLIT_SERVER_PORT is 'http'" in capsys.readouterr().err


@pytest.mark.parametrize("words", [["--port", "70000"], ["--port", "x"], ["data.csv"]])
def test_bad_flags_are_one_line(capsys, words):
    assert main(words) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_a_relative_file_is_found_after_the_change_of_folder(monkeypatch, tmp_path):
    (tmp_path / "cert.pem").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMLIT_SERVER_SSL_CERT_FILE", "cert.pem")
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "tools")
    monkeypatch.setattr(launch, "free_port", lambda host, port: port)
    monkeypatch.setattr(launch.threading, "Thread", Mock())
    monkeypatch.setattr(launch.runpy, "run_path", lambda _: MagicMock())
    assert main([]) == 0
    assert (tmp_path / "cert.pem").samefile(os.environ["STREAMLIT_SERVER_SSL_CERT_FILE"])
    assert os.environ["STREAMLIT_SERVER_BASE_URL_PATH"] == "tools"


def test_a_port_that_is_taken_after_the_check_is_not_announced(busy_port):
    script = (
        "from calibad_core.cli import launch\n"
        "launch.free_port = lambda host, port: port\n"
        f"launch.launch(launch.LOOPBACK, {busy_port}, browser=False)"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script],
        cwd=launch.app_script().parent,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ended.returncode == 1
    assert "not available" in ended.stderr
    assert "is running" not in ended.stdout


def test_the_browser_opens_only_if_wanted(monkeypatch, busy_port):
    opened = []
    monkeypatch.setattr(launch.webbrowser, "open", opened.append)
    launch._announce(launch.LOOPBACK, busy_port, "http://{}".format, browser=False)
    launch._announce(launch.LOOPBACK, busy_port, "http://{}".format, browser=True)
    assert opened == [f"http://127.0.0.1:{busy_port}"]
