"""`calibad app`: start the app on this computer and open it."""

import errno
import os
import runpy
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from calibad_core.common.errors import CalibadError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
_EVERY_INTERFACE = {"0.0.0.0": LOOPBACK, "::": "::1"}
_PORT_VARIABLE = "STREAMLIT_SERVER_PORT"
#: Windows refuses a port that it has reserved, as Unix does one under 1024.
_UNAVAILABLE = {errno.EADDRINUSE: "in use", errno.EACCES: "reserved"}
_PACKAGE = Path(__file__).resolve().parent.parent


def app_script() -> Path:
    """A wheel holds the app inside the package; a checkout has it beside the package."""
    installed = _PACKAGE / "_app" / "app.py"
    return installed if installed.exists() else _PACKAGE.parent / "app.py"


def free_port(host: str, port: int | None) -> int:
    """The port asked for, or the first free one of the usual."""
    if port is not None and not 0 < port < 2**16:
        raise CalibadError(f"There is no port {port}. Give --port a number from 1 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            socket.create_server((host, candidate), family=family).close()
        except (OSError, TypeError) as error:
            if not (state := _UNAVAILABLE.get(getattr(error, "errno", 0))):
                raise CalibadError(
                    f"Cannot listen on port {candidate} of {host!r}. Give --host an address of "
                    "this computer."
                ) from None
        else:
            return candidate
    remedy = "Stop what is using it, or give" if state == "in use" else "Give"
    raise CalibadError(f"Port {candidate} is {state}. {remedy} another --port, above 1023.")


def _port_in_environment() -> int | None:
    text = os.environ.get(_PORT_VARIABLE)
    try:
        return int(text) if text else None
    except ValueError:
        raise CalibadError(f"{_PORT_VARIABLE} is {text!r:.40}. Set it to a number.") from None


def _anchor_files_in_environment() -> None:
    """A file that a variable names, such as a certificate, must be found from any folder."""
    for name, value in os.environ.items():
        if name.startswith("STREAMLIT_") and os.path.isfile(value):
            os.environ[name] = os.path.abspath(value)


def launch(host: str = "", port: int | None = None, browser: bool = True) -> None:
    """Runs until it is interrupted. An argument outranks Streamlit's environment variable."""
    # To a socket, an empty address means every interface.
    host = host or os.environ.get("STREAMLIT_SERVER_ADDRESS") or LOOPBACK
    port = free_port(host, _port_in_environment() if port is None else port)
    is_headless = os.environ.get("STREAMLIT_SERVER_HEADLESS", "").lower() in ("1", "true")
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "browser.gatherUsageStats": "false",
        "logger.hideWelcomeMessage": "true",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    _anchor_files_in_environment()
    # From here, another project's Streamlit configuration or modules cannot get in the way.
    os.chdir(app_script().parent)
    server = runpy.run_path(str(Path("pages", "ui", "server.py")))
    announcement = host, port, server["url_once_serving"], browser and not is_headless
    threading.Thread(target=_announce, args=announcement, daemon=True).start()
    server["serve"](str(app_script()), flags)


def _announce(host: str, port: int, url_at: Callable[[str], str], browser: bool) -> None:
    """Give the address once the server has started, so that the first visit does not fail."""
    local = _EVERY_INTERFACE.get(host, host)
    url = url_at(f"[{local}]:{port}" if ":" in local else f"{local}:{port}")
    print(f"calibad is running at {url} (press Ctrl-C to stop)", flush=True)
    if host not in (LOOPBACK, "::1", "localhost"):
        print("Anyone who can reach this computer can open it: there is no password.", flush=True)
    if browser:
        webbrowser.open(url)
