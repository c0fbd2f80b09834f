"""What every exported page is built from: the templates, and the board with its recordings."""

import base64
import gzip
import json
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from calibad_core.board import bundle, loader, pack
from calibad_core.board.recording import Recording
from calibad_core.plots import palette

_HERE = Path(__file__).parent

TEMPLATES = Environment(
    loader=PackageLoader("calibad_core.export"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["palette"] = palette


def _as_text(data: bytes) -> str:
    """In base 64, no text of a person's can be taken for markup."""
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


@cache
def player_script(with_plotly: bool = True) -> Markup:
    """It loads the board, plays the page's recordings, and holds plotly.js ready for downloads."""
    start = (_HERE / "templates" / "start.js").read_text(encoding="utf-8")
    plotly = get_plotlyjs() if with_plotly else ""
    parts = [*map(_as_text, (loader().encode(), bundle(_HERE / "browser"), plotly.encode()))]
    return Markup(f"{start}window.calibadStarted = start(...{json.dumps(parts)});\n")


def embedded(recording: Recording, single: bool = False) -> Markup:
    """An element that `player_script` turns into a board. See `pack` for `single`."""
    text = _as_text(pack(recording, single=single))
    return Markup(f'<div class="recording"><script type="text/plain">{text}</script></div>')
