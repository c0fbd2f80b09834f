"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize(
    "page", [x for x in PAGES if b"```python" in x.read_bytes()], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("readings.csv").write_text(
        "flow,pressure\n" + "".join(f"{n},{n % 7}\n" for n in range(20))
    )
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    assert blocks
    exec("\n".join(blocks), {})


def prose(page):
    """Without code blocks, whose comments would pass for headings."""
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def local_links(page):
    """The file and anchor of each link and image."""
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [(page.parent / path if path else page, anchor) for path, anchor in links]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_and_images_lead_to_files(page):
    assert [file for file, _ in local_links(page) if not file.exists()] == []


@every_page
def test_anchors_lead_to_headings(page):
    links = [(file, anchor) for file, anchor in local_links(page) if anchor]
    assert [f"{file.name}#{anchor}" for file, anchor in links if anchor not in anchors(file)] == []


def test_every_picture_is_shown_with_alt_text():
    shown = {
        page.parent / path
        for page in PAGES
        for path in re.findall(r"!\[[^\]]+\]\((.+?)\)", prose(page))
    }
    assert shown == {*ROOT.glob("docs/**/*.png"), *ROOT.glob("docs/**/*.gif")}
