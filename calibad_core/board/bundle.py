"""All that a browser needs to show a board, with no network. Only a download needs plotly.js."""

import json
from pathlib import Path

from calibad_core.plots import palette

_BROWSER = Path(__file__).parent / "browser"


def loader() -> str:
    """A script whose default export, given `{data: bundle}` in bytes, sets `window.calibad`."""
    return (_BROWSER / "loader.js").read_text(encoding="utf-8")


def bundle(host: Path) -> bytes:
    """The board, and the scripts and style sheets in the folder `host`.

    The host's scripts import the board's as "./name.js". `window.calibad` is its `host.js`.
    """

    def read(pattern: str) -> dict[str, str]:
        paths = [path for folder in (_BROWSER, host) for path in sorted(folder.glob(pattern))]
        return {path.name: path.read_text(encoding="utf-8") for path in paths}

    modules = read("*.js") | {"palette.js": f"export const DARK = {json.dumps(palette.DARK)};"}
    css = "\n".join(read("*.css").values())
    return json.dumps({"css": css, "modules": modules}).encode()
