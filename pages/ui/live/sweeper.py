"""Frees the memory of sessions that have left for good, and of work that has ended.

Streamlit gives up on a session after `server.disconnectedSessionTTL`, but drops it only when
another one leaves. So a class that goes home together would stay in memory.
"""

import asyncio
import ctypes
import gc
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import pyarrow
import streamlit as st
from streamlit import runtime

from pages.ui.live.stores import STORES

_PAUSE_SECONDS = 2


def _sweep() -> bool:
    """Whether any session was emptied."""
    server, now = runtime.get_instance(), time.monotonic()
    # Just before Streamlit gives up, since afterwards it cannot find the session to close it.
    grace = st.get_option("server.disconnectedSessionTTL") - 2 * _PAUSE_SECONDS
    swept = False
    for store in list(STORES.values()):
        if server.is_active_session(store.session_id):
            store.last_seen = now
        elif now > store.last_seen + grace:
            server.close_session(store.session_id)
            store.end()
            swept = True
    return swept


def _give_back_memory() -> None:
    pyarrow.default_memory_pool().release_unused()
    # glibc keeps what many threads have freed, unless it is asked.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@asynccontextmanager
async def sweeping(_: object) -> AsyncIterator[None]:
    """A lifespan for `st.App`."""

    async def keep_sweeping() -> None:
        count = 0
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            if _sweep() or len(STORES) < count:
                gc.collect()
            _give_back_memory()
            count = len(STORES)

    task = asyncio.create_task(keep_sweeping())
    yield
    task.cancel()
