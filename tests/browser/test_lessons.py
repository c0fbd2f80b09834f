"""Each lesson from a cold link, with every button pressed."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import TIMEOUT_SECONDS
from tests.lessons.catalogue import LESSONS

pytestmark = pytest.mark.browser
expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


@pytest.fixture
def open_lesson(open_tab, app_url):
    def open_(name):
        tab = open_tab(f"{app_url}/{name}")
        for board in range(len(LESSONS[name].exhibits)):
            tab.wait_for_frame(board=board)
        return tab

    return open_


def press(tab, label, board=0):
    with tab.repaint(board):
        tab.page.get_by_role("button", name=label, exact=True).click()


@pytest.mark.parametrize("name", LESSONS)
def test_every_button_and_the_self_check(open_lesson, name):
    tab, lesson = open_lesson(name), LESSONS[name]
    page = tab.page
    for board, exhibit in enumerate(lesson.exhibits):
        headline = page.locator(".live-headline").nth(board)
        for choice in exhibit.choices[::-1]:
            page.locator(".live").nth(board).get_by_role("button", name=choice, exact=True).click()
            expect(headline).to_have_text("".join(exhibit.view(choice=choice).headline))
        for experiment in exhibit.experiments:
            press(tab, experiment.label, board)
            expect(page.get_by_text(exhibit.claim(experiment))).to_be_visible()
            expect(headline).to_have_text("".join(exhibit.view(**experiment.values).headline))
    expect(page.locator(".katex-error")).to_have_count(0)
    for number, (answer, reply) in enumerate(lesson.quiz.replies.items()):
        page.get_by_test_id("stRadio").get_by_text(answer, exact=True).click()
        verdict = "Yes." if number == lesson.quiz.right else "Not quite."
        expect(page.get_by_text(f"{verdict} {reply}")).to_be_visible()


def test_a_claim_leaves_with_its_setting_and_the_state_reaches_explore(open_lesson):
    tab, exhibit = open_lesson("capping"), LESSONS["capping"].exhibits[1]
    experiment = exhibit.experiments[0]
    press(tab, experiment.label, 1)
    tab.set_slider("Bandwidth", 0.77, board=1)
    expect(tab.page.get_by_text(exhibit.claim(experiment))).to_have_count(0)
    expect(open_lesson("capping").typed_value("Bandwidth")).not_to_have_value("0.77")
    tab.page.get_by_role("link", name="Open this in Explore").click()
    expect(tab.page.get_by_role("heading", name=exhibit.title)).to_have_count(0)
    expect(tab.typed_value("Bandwidth")).to_have_value("0.77")


def test_a_drawn_weight_holds_until_a_slider_moves(open_lesson):
    tab = open_lesson("proper_losses")
    before = tab.headline(2)
    with tab.repaint(2):
        tab.drag(tab.plot("Weight: draw here"), (0.05, 0.9), (0.95, 0.2))
    assert tab.headline(2) != before
    tab.set_slider("Neglect the tail (a)", 2, board=2)
    assert tab.headline(2) == "".join(LESSONS["proper_losses"].exhibits[2].view(a=2).headline)


def test_fresh_points_are_drawn_and_counted(open_lesson):
    tab, exhibit = open_lesson("calibration"), LESSONS["calibration"].exhibits[0]
    for seed in (1, 2):
        press(tab, exhibit.redraw)
        assert tab.headline() == "".join(exhibit.view(seed=seed).headline)
