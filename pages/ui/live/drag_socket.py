"""A socket for the frames of a drag, which would otherwise each cost a Streamlit run.

It is outside Streamlit's own checks, so it makes its own. The browser first sends its session's
secret, and gets an empty message back. Then each message is answered by one frame. Whatever is
refused or fails closes the socket, and the browser goes on through Streamlit.
"""

import asyncio
import json
from contextlib import suppress

import streamlit as st
from starlette import status
from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette import starlette_websocket

from calibad_core.board import pack
from calibad_core.common.errors import CalibadError
from pages.ui.live.stores import STORES, board_state

#: In characters. The browser sends anything longer through Streamlit.
LONGEST_MESSAGE = 100_000
SECONDS_FOR_THE_SECRET = 10


class RefusedError(Exception):
    """Its argument is the code to close the socket with."""


def _is_from_the_app(socket: WebSocket) -> bool:
    """By the rule of Streamlit's own socket. `forbid_look_ups` keeps that off the network."""
    base = st.get_option("server.baseUrlPath").strip("/")
    if base and not socket.scope["path"].startswith(f"/{base}/"):
        return False
    origin, host = socket.headers.get("origin"), socket.headers.get("host")
    return starlette_websocket._is_origin_allowed(origin, host)


async def _next_text(socket: WebSocket) -> str:
    text = await socket.receive_text()
    if len(text) > LONGEST_MESSAGE:
        raise RefusedError(status.WS_1009_MESSAGE_TOO_BIG)
    return text


def _answer(secret: str, text: str, held: set[str]) -> bytes:
    """The store is looked up each time, so that an open socket keeps no ended session alive."""
    message = json.loads(text)
    key, current = message["key"], STORES[secret]
    draw, react = current.live[key]
    with current.entered():
        state = board_state(key)
        done = state.receive(message)
        if react:
            react(state, done)
        return pack(draw(state, done).describe(state, done.dragging), held)


async def _converse(socket: WebSocket) -> None:
    secret = await asyncio.wait_for(_next_text(socket), SECONDS_FOR_THE_SECRET)
    if secret not in STORES:
        raise RefusedError(status.WS_1008_POLICY_VIOLATION)
    await socket.send_bytes(b"")
    held: set[str] = set()
    while True:
        text = await _next_text(socket)
        await socket.send_bytes(await run_in_threadpool(_answer, secret, text, held))


async def _serve(socket: WebSocket) -> None:
    if not _is_from_the_app(socket):
        return await socket.close(status.WS_1008_POLICY_VIOLATION)
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _converse(socket)
        except RefusedError as refusal:
            await socket.close(*refusal.args)
        except (TimeoutError, KeyError, TypeError, ValueError, CalibadError):
            # A fault of the app's own shows itself when the message comes again through Streamlit.
            await socket.close(status.WS_1008_POLICY_VIOLATION)


#: Under the address of whichever page is open, so that a proxy's prefix needs no setting.
ROUTES = [WebSocketRoute(path, _serve) for path in ("/_drag", "/{page:path}/_drag")]
