"""The HTML report in headless Chromium: on a wide screen, on a phone and on paper."""

import io
import json

import pytest
from playwright.sync_api import sync_playwright
from pretend import freeze
from programs import factsd, factsd_json, program, write
from pypdf import PdfReader
from quarter import Quarter

HOSTILE = "</div><script>document.title='run'</script><img src=x onerror=alert(1)>\"' =1+1"


@pytest.fixture
def page():
    """It fails the test if the page logs anything, throws, or asks for anything but a file."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        seen = []
        page.on("request", lambda request: request.url.startswith("file:") or seen.append(request.url))
        page.on("console", lambda message: seen.append(message.text))
        page.on("pageerror", lambda error: seen.append(error))
        yield page
        browser.close()
        assert seen == []


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    work = tmp_path_factory.mktemp("report")
    Quarter(3000).write(work / "surveys")
    write(work / "factsd.yml", "calendar:\n  - {reason: year end, starts: 2099-12-20, expires: 2099-12-31}\n")
    assert factsd("audit", "surveys", "-o", "report.html", cwd=work).stderr == ""
    return work


def visit(page, work, filters=""):
    page.goto(f"{(work / 'report.html').as_uri()}#{filters}")


def shown(page, section, column=0):
    script = "rows => rows.filter(row => row.offsetParent).map(row => row.cells[%d].textContent)"
    return page.eval_on_selector_all(f"#{section} tbody tr", script % column)


def test_ten_thousand_hosts_sort_and_page_and_text_stays_text(page, work):
    for number in range(10_000):
        fact = freeze(HOSTILE if number == 7 else f"CHG{number}", number % 60 - 10, HOSTILE)
        write(work / f"cache/host{number}", {"ansible_local": {"exception": json.loads(fact)}})
    assert factsd("audit", "cache", "--format", "html", "-o", "report.html", cwd=work).returncode == 1
    visit(page, work)
    assert shown(page, "register", 1) == ["expired"] * 200
    page.click("#register th:first-child")
    page.click("#register th:first-child")
    assert shown(page, "register")[:2] == ["host9999", "host9998"]
    assert page.inner_text("#register table + button") == "Show more (200 of 10000 rows are shown)"
    page.click("#register table + button")
    assert len(shown(page, "register")) == 1000
    page.fill("[name=search]", "onerror")
    assert shown(page, "register", 7) == [HOSTILE] and HOSTILE in page.inner_text("#cards")
    assert page.title().startswith("Patch exemptions")


def test_filters_match_whole_values_and_are_kept_in_the_address(page, quarter):
    def hosts(where):
        rows = factsd_json("exemptions", "surveys", "--where", where, cwd=quarter)["exemptions"]
        return [row["host"] for row in rows]

    visit(page, quarter)
    page.select_option("[name=state]", "expired")
    page.select_option("[name=owner]", "net")
    page.select_option("[name=group]", "pci")
    assert page.url.endswith("#state=expired&owner=net&group=pci")
    page.reload()
    assert shown(page, "register") == hosts("@state == expired and @owner == net and @group == pci") != []
    assert len(shown(page, "unknown")) == 50

    findings = factsd_json("audit", "surveys", cwd=quarter)["findings"]
    visit(page, quarter, "rule=renewed-freeze")
    page.reload()
    assert shown(page, "hosts") == [found["host"] for found in findings if found["rule"] == "renewed-freeze"]
    assert shown(page, "rules") == ["renewed-freeze"]


def test_one_search_shows_all_about_any_host(page, quarter):
    visit(page, quarter)
    page.fill("[name=search]", "h02960")
    findings = factsd_json("audit", "surveys", "--where", "@host == h02960", cwd=quarter)["findings"]
    assert findings and shown(page, "register") == ["h02960"]
    for found in findings:
        for part in (found["message"], f"{found['path']}:{found['line']}", found["help"]):
            assert part in page.inner_text("#cards")
    page.fill("[name=search]", "h02999")
    assert page.inner_text("#cards h2") == "h02999 clear"
    page.fill("[name=search]", "h02965")
    assert page.inner_text("#cards h2") == "h02965 unknown" and "expired" in shown(page, "unknown", 3)[0]
    page.fill("[name=search]", "nowhere")
    assert page.inner_text("#cards") == 'No host in this report matches "nowhere".'


def test_it_shows_the_past_the_calendar_and_what_it_was_judged_by(page, quarter):
    visit(page, quarter)
    history = factsd_json("history", cwd=quarter)
    ended = [period for period in history["periods"] if period["ended"]]
    assert page.locator("#ended tbody tr").count() == len(ended) > 200
    assert shown(page, "ended-overrides") == [found["host"] for found in history["overrides"]] != []
    assert page.locator(".columns div").all_inner_texts() == [
        str(each["exemptions"]) for each in history["counts"]
    ]
    assert shown(page, "calendar")[0].startswith("year end")
    assert all(source["sha256"] in page.inner_text("#basis") for source in history["judged_by"]["sources"])
    assert page.inner_text("#tiles .unknown dd") == str(len(shown(page, "unknown")))


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_or_wider_than_the_screen(page, quarter, width):
    page.set_viewport_size({"width": width, "height": 900})
    for filters in ("", "search=h02960"):
        visit(page, quarter, filters)
        page.reload()
        script = (
            "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.textContent)"
        )
        assert page.eval_on_selector_all("html, td, li, .lanes > div:has(b)", script) == []


def test_a_freeze_with_no_end_looks_so(page, work):
    write(work / "cache/open", {"ansible_local": {"exception": {"frozen": True}}})
    write(work / "cache/dated", {"ansible_local": {"exception": json.loads(freeze("CHG1"))}})
    factsd("audit", "cache", "-o", "report.html", cwd=work)
    visit(page, work)
    assert page.locator(".lane .open").count() == 1
    assert "open no ticket, active, no end" in page.inner_text("#timeline")


def test_paper_has_the_filter_every_row_and_titles_on_each_page(page, quarter):
    visit(page, quarter, "owner=net")
    hosts = shown(page, "register")
    sheets = [
        sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    ]
    assert f"{len(hosts)} of " in sheets[0] and 'by owner "net"' in sheets[0]
    last = next(place for place, sheet in enumerate(sheets) if hosts[-1] in sheet)
    assert last > 0 and all("Ticket state" in sheet for sheet in sheets[: last + 1])
    assert all(host in "".join(sheets[: last + 1]) for host in hosts)
