"""Streamlit's server, started inside the launcher's process so that one signal stops both."""

from streamlit.web.cli import main


def serve(script: str, flags: list[str]) -> None:
    # Calling the command itself would turn Ctrl-C into an error.
    with main.make_context("calibad", ["run", script, *flags]) as context:
        main.invoke(context)
