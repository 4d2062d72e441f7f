"""The HTML page, in a real browser."""

import pytest
from msgspec.structs import replace

from reviewbot.report import page
from tests.report.samples import CLEAN, FAILING, INCONCLUSIVE, MARKUP, forged


@pytest.fixture(scope="module")
def tab(browser):
    """The tests share a tab, since each new one starts a process."""
    return browser.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Open a report. The test fails if the page logs an error or asks for anything but itself."""
    faults, file = [], tmp_path / "report.html"
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url == file.as_uri() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.emulate_media(color_scheme="light")

    def show(report):
        file.write_bytes(page.encode(report))
        tab.goto(file.as_uri())
        return tab

    yield show
    tab.goto("about:blank")  # by then, all that the report logged has arrived
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def focused(tab):
    return tab.evaluate("document.activeElement.innerText")


def test_each_site_and_term_is_marked_under_its_line(show):
    tab = show(FAILING)
    marks = tab.locator(".file .marks > .mark").evaluate_all(
        """marks => marks.map(mark => [
            mark.parentElement.previousElementSibling.firstChild.dataset.number, mark.querySelector(".badge").innerText
        ])"""
    )
    assert marks == [["2", "caught"], ["2", "missed"], ["7", "missed"], ["10", "caught"]]
    assert "Request(raw=options)" in tab.locator(".line.removed").first.inner_text()


def test_a_click_shows_the_patch_the_witness_and_the_tests(show):
    tab = show(FAILING)
    missed, held = tab.locator("#experiment-0"), tab.locator("#experiment-1")
    assert "with this patch" not in missed.inner_text()
    missed.locator("summary").click()
    held.locator("summary").click()
    assert "+        return self.send(name, Request(raw=options))" in missed.inner_text()
    assert "with this patch\tFalse" in missed.inner_text()
    assert "tests/test_rest.py::test_update" in held.inner_text()


def test_the_matrix_shows_each_new_test_under_each_revert(show):
    rows = show(FAILING).locator(".matrix tbody tr").all_inner_texts()
    assert [row.split("\t") for row in rows] == [
        ["test_create", "passes", "passes", "passes", ""],
        ["test_update", "passes", "catches", "", "catches"],
    ]


def test_the_matrix_gives_no_colour_for_a_revert_that_did_not_run(show):
    skipped = replace(FAILING.experiments[0], outcome="skipped")
    tab = show(replace(FAILING, experiments=(skipped,)))
    assert tab.locator(".matrix tbody tr").first.inner_text().endswith("\t?")


def test_keys_step_through_what_was_missed_and_open_it(show):
    tab = show(FAILING)
    tab.keyboard.press("n")
    assert "manager=options.manager" in focused(tab)
    tab.keyboard.press("n")
    tab.keyboard.press("Enter")
    assert tab.locator("#experiment-0 .patch").is_visible()
    tab.keyboard.press("k")
    assert "1 changed operator" in focused(tab)


def test_a_finding_leads_to_its_experiment(show):
    tab = show(FAILING)
    tab.get_by_text("See the edit").first.click()
    assert tab.locator("#experiment-0 .patch").is_visible()
    assert "Request(raw=options)" in focused(tab)


def test_a_finding_leads_to_its_line_even_outside_the_diff_and_back(show):
    tab = show(replace(FAILING, files=tuple(replace(file, diff="") for file in FAILING.files)))
    tab.get_by_role("link", name="tests/test_rest.py:4").click()
    assert tab.locator(".line:target").inner_text().strip() == "assert got == want"
    tab.locator(".line:target + .on-line a").click()
    assert "compares want with itself" in focused(tab)


def test_source_and_patches_are_coloured(show):
    tab = show(FAILING)
    keyword, colour = tab.locator(".line .keyword").first, "node => getComputedStyle(node).color"
    assert (keyword.inner_text(), tab.locator(".finding .patch .string").first.inner_text()) == ("def", '"')
    assert keyword.evaluate(colour) != tab.locator("body").evaluate(colour)


def test_the_theme_follows_the_system_until_it_is_switched(show):
    tab = show(CLEAN)
    background = "getComputedStyle(document.body).backgroundColor"
    light = tab.evaluate(background)
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(background) != light
    tab.click("#theme")
    assert tab.evaluate(background) == light


def test_an_inconclusive_review_shows_its_problem(show):
    text = show(INCONCLUSIVE).inner_text("body")
    assert text.startswith("No verdict")
    assert "No module named 'yaml'" in text


def test_experiments_are_shown_even_without_their_files(show):
    assert show(replace(FAILING, files=())).locator(".mark").count() == len(FAILING.experiments)


def test_a_phone_needs_no_sideways_scrolling(show):
    tab = show(forged("long" * 40))
    tab.set_viewport_size({"width": 380, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize("text", [MARKUP[1], MARKUP[3], MARKUP[4]], ids=["tags", "script", "controls"])
def test_markup_in_any_field_stays_text(text, show):
    nodes = "[...document.querySelectorAll('*:not(code, code > span[class])')]"
    elements = f"{nodes}.map(node => node.tagName + node.getAttributeNames())"
    harmless = show(forged("word")).evaluate(elements)
    tab = show(forged(text))
    assert tab.evaluate(elements) == harmless
    assert tab.title().startswith("Not LGTM")
    assert text[-12:] in tab.locator(".line.added code").first.inner_text()
