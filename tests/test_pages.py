"""The built book in a real browser, served from this machine, with no kernel and no network."""

import gzip
import re
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlparse

import pytest
import yaml
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build" / "html"
CONTENTS = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [CONTENTS["root"], *(c["file"] for part in CONTENTS["parts"] for c in part["chapters"])]
THEMES_OWN_ERROR = "THEBE_JS_URL"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def site():
    if not SITE.exists():
        pytest.skip("needs `make book`")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def visit(site, browser):
    """Open a page. Afterwards, fail on any outside request, missing file or console error."""
    page, problems = browser.new_page(), []
    page.route(lambda url: not url.startswith(site), lambda route: route.abort())
    page.on("request", lambda r: r.url.startswith((site, "blob:")) or problems.append(r.url))
    page.on("response", lambda response: response.status < 400 or problems.append(response.url))
    page.on("console", lambda message: message.type != "error" or problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))

    def visit(name):
        page.goto(f"{site}{name}.html")
        return page

    yield visit
    page.close()
    assert [problem for problem in problems if THEMES_OWN_ERROR not in problem] == []


def file_of(url):
    return SITE / unquote(urlparse(url).path).lstrip("/")


@cache
def anchors(path):
    return {"", *re.findall(r'\bid="([^"]*)"', path.read_text(encoding="utf-8"))}


@cache
def sent_size(path):
    return len(gzip.compress(path.read_bytes(), 6))


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_offline(visit, site, name):
    page = visit(name)
    assert page.locator("article img").evaluate_all(
        "all => all.every(i => i.naturalWidth && i.alt)"
    )
    for link in page.locator("a[href]").evaluate_all("all => all.map(a => a.href)"):
        if link.startswith(site):
            target, anchor = file_of(link), unquote(urlparse(link).fragment)
            assert target.is_file() and (not anchor or anchor in anchors(target)), link
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(m => m.querySelector('svg'))"
    )
    assert page.locator("[data-mjx-error]").count() == 0

    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert file_of(page.url).stat().st_size < 3e6
    assert sum(sent_size(file_of(url)) for url in {page.url, *loaded}) < 3e6

    for figure in page.locator("figure.plate:has(input)").all():
        frames = set()
        for key in ("Home", "End"):
            figure.locator("input").press(key)
            frames.add(figure.locator("img:visible").get_attribute("src"))
        assert len(frames) == 2

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=5000)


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


def test_search_finds_the_bow_tie(visit):
    page = visit("search")
    page.locator("input[name=q]:visible").first.fill("bow-tie")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results a[href*='bowtie/emergence']").first).to_be_visible()


def test_the_scorecard_shows_one_verdict_at_a_time(visit):
    page = visit("book/closing/scorecard")
    page.get_by_label("differs").check()
    assert set(page.locator("table.claims .verdict:visible").all_inner_texts()) == {"differs"}
