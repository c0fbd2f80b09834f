"""The example notebook, in a real kernel."""

import nbclient
import nbformat
import pytest

from tests.browser.driver import ROOT

pytestmark = pytest.mark.browser


def test_the_example_notebook_runs_and_shows_its_picture(open_tab, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.output_type for output in outputs] == ["execute_result"] * 3
    assert "22 to 23 Nov 2012" in outputs[0].data["text/plain"]
    assert (tmp_path / "births.html").exists()

    cell = tmp_path / "cell.html"
    cell.write_text("<meta charset=utf-8>" + outputs[0].data["text/html"], "utf-8")
    page = open_tab(cell.as_uri(), offline=True).page
    picture = page.frame_locator("iframe")
    picture.locator("[data-playing]").wait_for()
    assert picture.locator(".xtitle").text_content() == "Date"
    room = page.locator("iframe").bounding_box()["height"]
    assert picture.locator("main").bounding_box()["height"] <= room
