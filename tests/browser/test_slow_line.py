"""A person acts again before the last answer has come, with an old address and old controls."""

import re
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.driver import TIMEOUT_SECONDS
from tests.browser.test_explore import choose, expect_headline, upload
from tests.browser.test_work_is_kept import enter, expect_link, open_sample, parts, says

pytestmark = pytest.mark.browser


class SlowLine:
    """Streamlit's socket, with its answers held back on demand."""

    held = None

    def __call__(self, page):
        self.page = page
        page.route_web_socket(re.compile("/_stcore/stream$"), self._connect)

    def _connect(self, browser):
        self.browser = browser
        browser.connect_to_server().on_message(self._carry)

    def _carry(self, answer):
        if self.held is None or b"/upload_file/" in answer:  # An upload waits for its URL.
            self.browser.send(answer)
        else:
            self.held.append(answer)

    @contextmanager
    def holding(self):
        self.held, self.seen = [], 0
        yield
        while self.held:
            self.browser.send(self.held.pop(0))
        self.held = None

    def _wait_for(self, pattern):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not any(re.search(pattern, answer) for answer in self.held[self.seen :]):
            assert time.monotonic() < deadline, f"The server never sent {pattern}."
            self.page.wait_for_timeout(20)
        self.seen = len(self.held)

    def wait_for_address(self, part):
        """Until the server has written an address that holds this."""
        self._wait_for(rb"v=1&[\w&=.%-]*?" + part.encode())

    def deliver_until(self, text):
        self._wait_for(text)
        while text not in (answer := self.held.pop(0)):
            self.browser.send(answer)
        self.browser.send(answer)


@pytest.fixture
def line():
    return SlowLine()


def opened(explore, line, page=""):
    tab = explore(f"{page}?size=200", prepare=line)
    expect_link(tab, "v=1")
    if page != "present":
        open_sample(tab)
    return tab


def test_a_second_change_keeps_the_first(explore, line):
    tab = opened(explore, line)
    with line.holding():
        enter(tab, "Rows", "300")
        line.wait_for_address("size=300")
        enter(tab, "Stray %", "5")
        line.wait_for_address("contamination=0.05")
    expect_link(tab, "size=300.*contamination=0.05")
    expect_headline(tab, "15 of 300 rows")
    says(tab, "have replaced yours").to_be_hidden()


def test_a_change_that_is_taken_back_leaves_the_address_as_it_was(explore, line):
    tab = opened(explore, line)
    link = tab.page.url
    with line.holding():
        enter(tab, "Rows", "300")
        line.wait_for_address("size=300")
        enter(tab, "Rows", "200")
        line.wait_for_address("size=200")
    expect(tab.page).to_have_url(link)
    expect_headline(tab, "10 of 200 rows")


def test_compare_keeps_its_methods(explore, line):
    tab = opened(explore, line, "compare")
    with line.holding():
        tab.page.get_by_test_id("stButtonGroup").get_by_text("Second calibad").click()
        line.wait_for_address("with=second")
        enter(tab, "Rows", "300")
        line.wait_for_address("size=300")
    expect_link(tab, "size=300.*with=second")


def test_present_stays_on_watch_it_work(explore, line):
    tab = opened(explore, line, "present")
    with line.holding():
        tab.press("Watch it work")
        line.wait_for_address("show=watch")
        tab.page.keyboard.press("r")  # Streamlit's key for a rerun
        line.wait_for_address("show=watch")
    expect_link(tab, "show=watch")
    expect(tab.page.get_by_role("button", name="One more")).to_be_visible()


def test_an_upload_is_taken_once_and_stays(explore, line):
    tab = opened(explore, line)
    with line.holding():
        upload(tab, "parts.csv", parts())
        line.wait_for_address("data=file")
        tab.press("Logistic")
        line.wait_for_address("loss=logistic")
    expect_link(tab, "data=file.*loss=logistic")
    expect_headline(tab, "of 180 rows")


def test_controls_that_changed_or_went_do_not_bring_back_their_old_values(explore, line):
    tab = opened(explore, line)
    upload(tab, "parts.csv", parts())
    expect_headline(tab, "of 180 rows")
    choose(tab, "Second column", "(none)")
    expect_link(tab, "columns=")
    with line.holding():
        tab.page.get_by_role("button", name="Remove parts").click()
        line.wait_for_address("data=spike")
        tab.press("Logistic")
        line.wait_for_address("loss=logistic")
    expect_link(tab, r"\?v=1&data=spike&size=200&loss=logistic$")
    choose(tab, "Data", "Your own file")  # Chosen afresh, the old value counts.
    expect_link(tab, "data=file")


def test_a_replaced_control_is_not_shown_twice_while_the_page_runs(explore, line):
    tab = opened(explore, line)
    enter(tab, "Rows", "300")
    expect_link(tab, "size=300")
    with line.holding():
        tab.page.go_back()
        line.deliver_until(b"of 200 rows")
        expect_headline(tab, "of 200 rows")
        expect(tab.page.get_by_role("spinbutton", name="Rows")).to_have_value("200")
