"""`calibad app`: start the app on this computer and open it."""

import errno
import os
import runpy
import socket
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from calibad_core.errors import CalibadError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
_EVERY_INTERFACE = {"0.0.0.0": LOOPBACK, "::": "::1"}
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
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                raise CalibadError(
                    f"Cannot listen on port {candidate} of {host!r}. Give --host an address of "
                    "this computer, and --port a number above 1023."
                ) from None
        else:
            return candidate
    raise CalibadError(
        f"Port {port or USUAL_PORTS[-1]} is in use. Stop what is using it, or give another --port."
    )


def launch(host: str = LOOPBACK, port: int | None = None, browser: bool = True) -> None:
    """Runs until it is interrupted."""
    host = host or LOOPBACK  # To a socket, an empty address means every interface.
    port = free_port(host, port)
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "browser.gatherUsageStats": "false",
        # Streamlit's greeting can look up the computer's public address.
        "logger.hideWelcomeMessage": "true",
    }
    threading.Thread(target=_announce, args=(host, port, browser), daemon=True).start()
    flags = [f"--{name}={value}" for name, value in options.items()]
    # From here, another project's Streamlit configuration or modules cannot get in the way.
    os.chdir(app_script().parent)
    server = runpy.run_path(str(Path("pages", "ui", "server.py")))
    server["serve"](str(app_script()), flags)


def _announce(host: str, port: int, browser: bool) -> None:
    """Give the address once the server answers, so that the first visit does not fail."""
    local = _EVERY_INTERFACE.get(host, host)
    while True:
        with suppress(OSError), socket.create_connection((local, port), timeout=1):
            break
        time.sleep(0.1)
    url = f"http://{f'[{local}]' if ':' in local else local}:{port}"
    print(f"calibad is running at {url} (press Ctrl-C to stop)", flush=True)
    if host not in (LOOPBACK, "::1", "localhost"):
        print("Anyone who can reach this computer can open it: there is no password.", flush=True)
    if browser:
        webbrowser.open(url)
