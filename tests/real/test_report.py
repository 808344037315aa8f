"""The HTML report in headless Chromium."""

import json

import pytest
from playwright.sync_api import sync_playwright
from pretend import freeze
from programs import factsd, program, write

HOSTILE = "<script>document.title='run'</script><img src=x onerror=alert(1)>\"' =1+1"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])
        yield browser.new_page()
        browser.close()


def test_ten_thousand_hosts_sort_filter_and_print_and_text_stays_text(page, work):
    for number in range(10_000):
        fact = freeze(f"CHG{number}", number % 60 - 10, HOSTILE if number == 7 else "migration")
        write(work / f"cache/host{number}", {"ansible_local": {"exception": json.loads(fact)}})
    assert factsd("audit", "cache", "--format", "html", "-o", "report.html", cwd=work).returncode == 1
    seen = []
    page.on("request", lambda request: seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    page.on("pageerror", lambda error: seen.append(error))
    page.goto((work / "report.html").as_uri())

    def shown(column):
        script = "rows => rows.filter(row => row.offsetParent).map(row => row.cells[%d].textContent)"
        return page.eval_on_selector_all("#register tbody tr", script % column)

    assert seen == [(work / "report.html").as_uri()] and page.title().startswith("Patch exemptions")
    assert shown(1) == ["expired"] * 200
    page.click("#register th:first-child")
    page.click("#register th:first-child")
    assert shown(0)[:2] == ["host9999", "host9998"]
    page.fill("#register input", "onerror")
    assert shown(7) == [HOSTILE]
    page.fill("#register input", "host12")
    page.emulate_media(media="print")
    assert len(shown(0)) == 111 and page.pdf().startswith(b"%PDF")
