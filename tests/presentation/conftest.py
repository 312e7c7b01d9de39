import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import dtm_pymc as dtm

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's page, or HTML. It must log no error, and ask for nothing beyond itself."""
    pages, trouble, path = [], [], tmp_path / "report.html"

    def visit(result, width=1200, **options):
        html = result if isinstance(result, str) else dtm.report(result, **options)
        assert path.write_bytes(html.encode()) < 8_000_000
        phone = dict.fromkeys(["has_touch", "is_mobile"], width < 500)
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}, **phone))
        own = path.as_uri(), "blob:", "data:"
        page.on("console", lambda m: m.type == "error" and trouble.append(m.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        expect(page.locator(".plot:visible:not(:has(svg))")).to_have_count(0)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not trouble
