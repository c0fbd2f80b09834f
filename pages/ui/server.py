"""Streamlit's server, started inside the launcher's process so that one signal stops both."""

import time

import streamlit as st
from streamlit import net_util, runtime
from streamlit.web.cli import main


def serve(script: str, flags: list[str]) -> None:
    # Calling the command itself would turn Ctrl-C into an error.
    with main.make_context("calibad", ["run", script, *flags]) as context:
        main.invoke(context)


def url_once_serving(host_and_port: str) -> str:
    """Waits for this process's own server, since another program may answer on its port."""
    while not runtime.exists() or runtime.get_instance().state is runtime.RuntimeState.INITIAL:
        time.sleep(0.05)
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{host_and_port}/{st.get_option('server.baseUrlPath').strip('/')}".rstrip(
        "/"
    )


def forbid_look_ups() -> None:
    """Streamlit looks up this computer's addresses, to greet and to judge an unknown origin.

    One of them comes from an outside service, and no option turns that off.
    """
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
