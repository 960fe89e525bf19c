"""The built book in a real browser, with no kernel and no network."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import yaml
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
CONTENTS = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [CONTENTS["root"], *(c["file"] for part in CONTENTS["parts"] for c in part["chapters"])]
THEMES_OWN_ERROR = "THEBE_JS_URL"


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None or not SITE.exists():
        pytest.skip("needs `make book`, and Chromium on PATH or in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Open a page. Afterwards, fail on any outside request, missing file or script error."""
    page, problems = browser.new_page(), []
    page.route("http*://**", lambda route: route.abort())
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(error.message))

    def visit(name):
        page.goto((SITE / f"{name}.html").as_uri())
        return page

    yield visit
    page.close()
    assert [problem for problem in problems if THEMES_OWN_ERROR not in problem] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_offline(visit, name):
    page = visit(name)
    assert (SITE / f"{name}.html").stat().st_size < 3e6
    assert page.locator("article img").evaluate_all(
        "all => all.every(i => i.naturalWidth && i.alt)"
    )
    for link in page.locator("article a[href]").evaluate_all("all => all.map(a => a.href)"):
        assert not link.startswith("file:") or Path(unquote(urlparse(link).path)).exists()
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('svg'))"
    )
    assert page.locator("[data-mjx-error]").count() == 0

    for figure in page.locator("figure.plate:has(input)").all():
        frames = set()
        for key in ("Home", "End"):
            figure.locator("input").press(key)
            frames.add(figure.locator("img:visible").get_attribute("src"))
        assert len(frames) == 2


@pytest.mark.parametrize("slider", ["bowtie-weights", "bowtie-threshold"])
def test_dragging_a_slider_changes_its_figure(visit, slider):
    page = visit("book/bowtie/emergence")
    figure = page.locator(f"#{slider}")
    before = figure.locator("img:visible").screenshot(), figure.locator("output").inner_text()
    figure.locator("input").hover()
    box = figure.locator("input").bounding_box()

    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.1, box["y"] + box["height"] / 2, steps=5)
    page.mouse.up()

    assert figure.locator("img:visible").screenshot() != before[0]
    assert figure.locator("output").inner_text() != before[1]


def test_maths_is_typeset(visit):
    visit("book/bowtie/methods").locator(".math svg").first.wait_for()
