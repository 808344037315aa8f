"""The assessor's report: the page in headless Chromium, on screens and on paper, and the workbook."""

import io
import json
import re
from collections import Counter

import openpyxl
import pretend
import pytest
from assessed import AUDIT, Assessed
from playwright.sync_api import sync_playwright
from programs import factsd, factsd_json, program, write
from pypdf import PdfReader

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
    made = Assessed(240)
    made.write(work)
    for name in ("report.html", "report.xlsx", "report.prom"):
        assert factsd(*AUDIT, "-o", name, cwd=work).stderr == ""
    made.work, made.audit = work, factsd_json(*AUDIT, cwd=work)
    made.register = factsd_json("exemptions", *AUDIT[1:], cwd=work)
    made.history = factsd_json("history", *AUDIT[1:], cwd=work)
    return made


def visit(page, work, filters=""):
    page.goto(f"{(work / 'report.html').as_uri()}#{filters}")


def shown(page, section, column=0):
    script = "rows => rows.filter(row => row.offsetParent).map(row => row.cells[%d].textContent)"
    return page.eval_on_selector_all(f"#{section} tbody tr", script % column)


def test_ten_thousand_hosts_sort_and_page_and_text_stays_text(page, work):
    for number in range(10_000):
        fact = pretend.freeze(HOSTILE if number == 7 else f"CHG{number}", number % 60 - 10, HOSTILE)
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


def cells(page, section):
    script = "rows => rows.map(row => Array.from(row.cells, cell => cell.textContent))"
    return page.eval_on_selector_all(f"#{section} tbody tr", script)


def counts_in_page(page):
    script = """tiles => tiles.flatMap(tile => Array.from(tile.querySelectorAll('dl div'), part =>
        [tile.firstChild.textContent.split(':')[0], part.firstChild.textContent,
        +part.lastChild.textContent]))"""
    return {(title, state): n for title, state, n in page.eval_on_selector_all("#tiles > div", script) if n}


def counts_on_cover(book):
    labels = [row[:2] for row in book["Cover"].values]
    start = labels.index(("Counts", None)) + 1
    found, title = {}, None
    for label, number in labels[start : labels.index((None, None), start)]:
        title = label if label[0].isupper() else title
        state = {"Freezes out of sight": "unknown", "Overrides in force": "active"}.get(label, label)
        found |= {(title, state): number} if number and state.islower() else {}
    return found


def counts_in_prometheus(text):
    titles = {"hosts": "Hosts", "exemptions": "Exemptions", "holds": "Holds", "findings": "Findings"}
    found = Counter()
    for name, state, number in re.findall(r'^factsd_(\w+){.*"(\w+)"} (\d+)$', text, re.MULTILINE):
        found[titles.get(name), state] += int(number) * (name in titles)
    found["Freezes out of sight", "unknown"] = int(
        re.search(r"^factsd_unknown_exemptions (\d+)", text, re.M)[1]
    )
    found["Overrides in force", "active"] = int(re.search(r"^factsd_overrides (\d+)", text, re.M)[1])
    return +found


def test_every_count_is_the_same_in_the_page_the_workbook_json_and_prometheus(page, quarter):
    audit, register = quarter.audit, quarter.register
    in_json = Counter(
        {("Hosts", verdict): number for verdict, number in audit["summary"]["verdicts"].items()}
    )
    in_json.update(("Exemptions", row["state"]) for row in register["exemptions"])
    in_json.update(("Holds", row["state"]) for row in register["holds"])
    in_json.update(("Overrides in force", "active") for _ in register["overrides"])
    in_json.update(("Findings", finding["severity"]) for finding in audit["findings"])
    in_json["Freezes out of sight", "unknown"] = audit["summary"]["unknown_exemptions"]
    # Each story is that of 6 hosts, or of 3 where it needs a journal.
    known = {
        ("Hosts", "clear"): 183,
        ("Hosts", "frozen"): 21,
        ("Hosts", "stale"): 12,
        ("Hosts", "unknown"): 18,
    }
    known |= {("Exemptions", "active"): 15, ("Exemptions", "stale"): 6, ("Exemptions", "expired"): 6}
    known |= {
        ("Freezes out of sight", "unknown"): 12,
        ("Overrides in force", "active"): 6,
        ("Holds", "stale"): 6,
    }
    assert {key: number for key, number in in_json.items() if key[0] != "Findings"} == known

    visit(page, quarter.work)
    book = openpyxl.load_workbook(quarter.work / "report.xlsx")
    prometheus = counts_in_prometheus((quarter.work / "report.prom").read_text())
    assert counts_in_page(page) == counts_on_cover(book) == prometheus == in_json
    assert cells(page, "surveys")[-1][1:] == ["234", "183", "21", "12", "18", "27", "12", "12"]
    assert page.locator(".columns div").last.inner_text().split() == ["27", "+12"]

    lists = {
        "Register": register["exemptions"],
        "Unknown hosts": register["unknown"],
        "Gaps": quarter.history["gaps"],
    }
    lists |= {
        "Freezes in the period": quarter.history["periods"],
        "Overrides in the period": quarter.history["overrides"],
    }
    for section in page.locator("section:has(table)").all():
        title, rows = section.locator("h2").inner_text(), section.locator("tbody tr").count()
        assert rows == book[title].max_row - 1 == len(lists.pop(title, [None] * rows)), title
    assert lists == {} and book["Findings"].max_row - 1 == len(audit["findings"])


def test_each_month_has_what_happened_in_it(page, quarter):
    known = Counter()
    for host in quarter.hosts:
        known.update((f"{host.override:%Y-%m}", "overridden") for _ in [1] if host.override)
        known[f"{quarter.weeks[-1]:%Y-%m}", "overridden"] += int(host.name[1:]) % 40 == 13
        for freeze in host.freezes:
            known[f"{freeze.started:%Y-%m}", "opened"] += 1
            if freeze.ended:
                ended = (
                    freeze.ended if host.has_journal else min(t for t in quarter.times if t >= freeze.ended)
                )
                is_renewed = any(other.renews == freeze.ticket for other in host.freezes)
                known[f"{ended:%Y-%m}", "renewed" if is_renewed else "lifted"] += 1
                known[f"{ended:%Y-%m}", "late"] += freeze.expires < str(freeze.ended.date())
    months, events = quarter.history["months"], ("opened", "lifted", "renewed", "late", "overridden")
    assert +Counter({(month["month"], event): month[event] for month in months for event in events}) == +known
    visit(page, quarter.work)
    in_book = list(openpyxl.load_workbook(quarter.work / "report.xlsx")["Months"].values)[1:]
    assert [row[:8] for row in in_book] == [tuple(month.values())[:8] for month in months]
    assert cells(page, "months") == [list(map(str, month.values())) for month in months]


def records_in_json(quarter):
    register, history = quarter.register, quarter.history
    last_seen = [row for unknown in register["unknown"] for row in unknown["last_exemptions"]]
    lists = [register[name] for name in ("exemptions", "unknown", "overrides", "holds")]
    lists += [history[name] for name in ("periods", "overrides", "gaps")] + [
        last_seen,
        quarter.audit["findings"],
    ]
    shop = [host.name for host in quarter.hosts if "shop" in host.groups]
    calendar = [
        {**entry, "host": host, "key": None, "path": None, "source": None, "since": None, "age_days": None}
        for entry in register["calendar"]
        for host in shop
    ]
    return [record for records in lists for record in records] + calendar


def test_a_search_for_any_kind_of_host_ticket_or_owner_shows_all_that_json_has_of_it(page, quarter):
    visit(page, quarter.work)
    records, hosts = records_in_json(quarter), quarter.hosts[:15] + quarter.hosts[40:54]
    searches = [("host", host.name) for host in hosts] + [("owner", "dba")]
    searches += [("ticket", freeze.ticket) for host in hosts for freeze in host.freezes]
    searches += [("ticket", ticket) for ticket in ("INC0000001", "INC0000777", "OPS-12", "CAL-7")]
    missing = []
    for field, words in searches:
        page.fill("[name=search]", words)
        page.eval_on_selector_all("#cards details", "all => all.forEach(each => { each.open = true })")
        page.wait_for_function(
            "[...document.querySelectorAll('#cards details')].every(each => each.children[1])"
        )
        script = "all => all.map(each => [each.querySelector('h2').firstChild.data.trim(), each.textContent])"
        cards = dict(page.eval_on_selector_all("#cards details", script))
        its = [record for record in records if record.get(field) == words]
        assert set(cards) == {record["host"] for record in its} | ({words} if field == "host" else set()), (
            words
        )
        for record in its:
            values = {name: str(value) for name, value in record.items() if type(value) in (str, int)}
            missing += [
                (words, name, value) for name, value in values.items() if value not in cards[record["host"]]
            ]
    assert missing == []


def test_a_search_gives_each_host_its_verdict_and_never_says_that_there_is_none(page, quarter):
    visit(page, quarter.work)
    for number, verdict in {
        5: "unknown",
        6: "unknown",
        8: "frozen",
        9: "retired",
        11: "stale",
        14: "clear",
    }.items():
        page.fill("[name=search]", f"h{number:05}")
        assert page.inner_text("#cards h2") == f"h{number:05} {verdict}"
    page.fill("[name=search]", "chg-1")
    assert shown(page, "register") == ["h00000"]
    page.fill("[name=search]", "nowhere")
    assert "finds nothing" in page.inner_text("#cards") and "18 rows of unknown hosts" in page.inner_text(
        "#cards"
    )


def test_a_filter_keeps_retired_hosts_past_overrides_and_whatever_is_unknown(page, quarter):
    visit(page, quarter.work)
    page.select_option("[name=group]", "pci")
    pci = [host for host in quarter.hosts if "pci" in host.groups]
    assert shown(page, "periods") == [host.name for host in pci for _ in host.freezes]
    overridden = {found["host"] for found in quarter.history["overrides"]}
    assert shown(page, "past-overrides") == [host.name for host in pci if host.name in overridden] != []
    one = next(host for host in pci if host.name in overridden)
    page.select_option("[name=owner]", one.freezes[0].owner)
    assert one.name in shown(page, "past-overrides")
    page.select_option("[name=owner]", "net")
    of_net = [host for host in pci if any(freeze.owner == "net" for freeze in host.freezes)]
    assert any(host.removed_from for host in of_net) and set(shown(page, "periods")) == {
        host.name for host in of_net
    }
    assert sorted(shown(page, "unknown")) == [
        host.name for host in pci if host.down_from or host.removed_from and not host.freezes[0].ended
    ]

    page.select_option("[name=state]", "expired")
    where = "@state:expired and @owner:net and @group:pci"
    rows = factsd_json("exemptions", "surveys", "--where", where, cwd=quarter.work)["exemptions"]
    assert shown(page, "register") == [row["host"] for row in rows] != []
    visit(page, quarter.work, "rule=renewed-freeze")
    renewed = [found["host"] for found in quarter.audit["findings"] if found["rule"] == "renewed-freeze"]
    assert (shown(page, "findings-by-host"), shown(page, "rules")) == (renewed, ["renewed-freeze"])


@pytest.mark.parametrize("width", [390, 1000, 1280])
def test_the_order_and_the_filters_are_in_the_address_and_back_undoes_each(page, quarter, width):
    page.set_viewport_size({"width": width, "height": 900})
    visit(page, quarter.work)
    views = [shown(page, "register")]
    for step in (
        lambda: page.click("#register th:first-child"),
        lambda: page.click("#register th:first-child"),
        lambda: page.select_option("[name=owner]", "net"),
        lambda: page.locator("[name=search]").press_sequentially("h001"),
    ):
        step()
        views.append(shown(page, "register"))
    assert (
        views[1] == sorted(views[0]) == views[2][::-1]
        and views[4] == sorted(views[4], reverse=True) != views[3]
    )
    page.click("nav >> text=Gaps")
    page.reload()
    while len(views) > 1:
        assert shown(page, "register") == views.pop()
        page.go_back()
    assert shown(page, "register") == views[0]


def test_the_head_has_the_scope_the_period_and_whether_the_chain_holds(page, work):
    Assessed(40).write(work)
    since = str(Assessed(40).weeks[-4].date())
    narrowed = ["--where", "@group:pci", "--since", since]
    for name in ("report.html", "report.xlsx"):
        factsd(*AUDIT, *narrowed, "-o", name, cwd=work)
    visit(page, work)
    cover = dict(row[:2] for row in openpyxl.load_workbook(work / "report.xlsx")["Cover"].values)
    assert "@group:pci" in cover["Scope"] and cover["Period"].startswith(since)
    assert cover["Chain of surveys"].startswith("Incomplete")
    assert all(cover[label] in page.inner_text("header") for label in ("Scope", "Period", "Chain of surveys"))

    sorted((work / "surveys").iterdir())[3].unlink()
    factsd(*AUDIT, "-o", "report.html", cwd=work)
    page.reload()
    assert "Broken" in page.inner_text("header") and "it was removed" in page.inner_text("header")


def test_the_dark_theme_is_for_screens_alone(page, quarter):
    visit(page, quarter.work)
    colours = []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours[0] == colours[2] != colours[1]


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_or_wider_than_the_screen(page, quarter, width):
    page.set_viewport_size({"width": width, "height": 900})
    for filters in ("", "search=h00011"):
        visit(page, quarter.work, filters)
        page.reload()
        script = (
            "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.textContent)"
        )
        assert page.eval_on_selector_all("html, td, li, .lanes > div:has(b)", script) == []


def test_a_freeze_with_no_end_looks_so(page, work):
    write(work / "cache/open", {"ansible_local": {"exception": {"frozen": True}}})
    write(work / "cache/dated", {"ansible_local": {"exception": json.loads(pretend.freeze("CHG1"))}})
    factsd("audit", "cache", "-o", "report.html", cwd=work)
    visit(page, work)
    assert page.locator(".lane .open").count() == 1
    assert "open no ticket, active, no end" in page.inner_text("#timeline")


def test_paper_has_the_filter_every_row_and_titles_on_each_page(page, quarter):
    visit(page, quarter.work, "group=web")
    hosts = shown(page, "register")
    sheets = [
        sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True))).pages
    ]
    assert 'by group "web"' in sheets[0] and f"{len(hosts)} of " in "".join(sheets[:2])
    with_rows = [sheet for sheet in sheets if re.search(r"h\d{5}", sheet)]
    last = next(place for place, sheet in enumerate(with_rows[1:], 1) if hosts[-1] in sheet)
    assert all("Ticket state" in " ".join(sheet.split()) for sheet in with_rows[: last + 1])
    assert all(host in "".join(with_rows[: last + 1]) for host in hosts)
