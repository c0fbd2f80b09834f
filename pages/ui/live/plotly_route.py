"""Serves plotly.js, which a board asks for only to download a figure."""

from plotly.offline import get_plotlyjs
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route


def _plotly(_: Request) -> Response:
    return Response(get_plotlyjs(), media_type="text/javascript")


#: Under the address of whichever page is open, so that a proxy's prefix needs no setting.
ROUTES = [Route(path, _plotly) for path in ("/_plotly.js", "/{page:path}/_plotly.js")]
