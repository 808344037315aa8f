"""A quarter of 2,000 hosts with a known answer, and workbooks as another library reads and writes them."""

import zipfile
from datetime import UTC, datetime

import openpyxl
import pretend
import pytest
from programs import factsd, factsd_json, write
from quarter import DAY, MISSED_WEEK, Quarter, iso


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    made = Quarter(2000)
    made.work = tmp_path_factory.mktemp("quarter")
    made.write(made.work / "surveys")
    return made


def table(sheet):
    titles, *rows = sheet.values
    return [dict(zip(titles, row, strict=True)) for row in rows]


def test_history_gives_every_period_renewal_override_and_gap(quarter):
    history = factsd_json("history", cwd=quarter.work)
    periods = []
    for host in quarter.hosts:
        for freeze in host.freezes:
            ended = freeze.ended
            if ended and not host.has_journal:
                ended = min(time for time in quarter.times if time >= ended)
            periods.append(
                (
                    host.name,
                    freeze.ticket,
                    freeze.owner,
                    iso(freeze.started),
                    ended and iso(ended),
                    freeze.expires,
                    freeze.renews,
                )
            )
    fields = ["host", "ticket", "owner", "started", "ended", "expires", "renews"]
    assert [tuple(period[name] for name in fields) for period in history["periods"]] == periods
    assert len(periods) == 450

    overrides = [(host.name, iso(host.override)) for host in quarter.hosts if host.override]
    assert [(found["host"], found["started"]) for found in history["overrides"]] == overrides
    gaps = [("no-survey", None, iso(quarter.weeks[MISSED_WEEK - 1]))]
    gaps += [("removed", host.name, iso(quarter.weeks[-4])) for host in quarter.hosts if host.removed_from]
    gaps += [("not-seen", host.name, iso(quarter.weeks[-7])) for host in quarter.hosts if host.down_from]
    assert [(gap["kind"], gap["host"], gap["from"]) for gap in history["gaps"]] == gaps
    assert [counts["unknown"] for counts in history["counts"]] == [0] * 7 + [50] * 3 + [100] * 3
    assert (history["time_to_lift"]["late"], history["time_to_lift"]["still_expired"]) == (50, 150)


def test_the_audit_finds_each_host_that_was_frozen_under_three_tickets(quarter):
    findings = factsd_json("audit", "surveys", cwd=quarter.work)["findings"]
    renewed = [finding["host"] for finding in findings if finding["rule"] == "renewed-freeze"]
    assert renewed == [host.name for host in quarter.hosts if len(host.freezes) == 3]


def test_one_command_gives_a_groups_register_on_a_past_day(quarter):
    survey = quarter.weeks[-5]
    day = (survey + 2 * DAY).date()
    register = factsd_json("exemptions", "surveys", "--as-of", day, "--where", "@group:pci", cwd=quarter.work)
    pci = [host for host in quarter.hosts if "pci" in host.groups]

    def stood(host, freeze):
        # Only a journal shows that a freeze had ended before the next survey.
        end_of_day = survey + 3 * DAY
        return freeze.stands_at(end_of_day) or (freeze.stands_at(survey) and not host.has_journal)

    standing = [
        freeze for host in pci if not host.down_from for freeze in host.freezes if stood(host, freeze)
    ]
    assert sorted(row["ticket"] for row in register["exemptions"]) == [freeze.ticket for freeze in standing]
    assert [
        (unknown["host"], unknown["last_exemptions"][0]["ticket"]) for unknown in register["unknown"]
    ] == [(host.name, host.freezes[0].ticket) for host in pci if host.down_from]


def test_one_command_gives_the_owners_pages(quarter):
    assert factsd("exemptions", "surveys", "--by", "owner", "-o", "pages", cwd=quarter.work).returncode == 1
    pages = {page.stem: page.read_text() for page in (quarter.work / "pages").iterdir()}
    for host in quarter.hosts:
        for freeze in host.freezes:
            is_listed = freeze.ended is None
            assert [owner for owner, page in pages.items() if f"| {freeze.ticket} " in page] == [
                freeze.owner
            ] * is_listed


def test_workbooks_have_real_dates_filters_and_text_that_stays_text(quarter):
    factsd("history", "-o", "history.xlsx", cwd=quarter.work)
    factsd("exemptions", "surveys", "-o", "register.xlsx", cwd=quarter.work)
    history, register = (
        openpyxl.load_workbook(quarter.work / name) for name in ("history.xlsx", "register.xlsx")
    )

    first, freeze = table(history["Periods"])[0], quarter.hosts[0].freezes[0]
    assert first["started"].replace(tzinfo=UTC) == freeze.started
    assert (first["expires"], first["days"], first["reason"]) == (
        datetime.fromisoformat(freeze.expires),
        121,
        "=move",
    )
    assert [len(table(history[name])) for name in ("Periods", "Overrides", "Gaps", "Counts")] == [
        450,
        25,
        101,
        13,
    ]
    assert [len(table(register[name])) for name in ("Exemptions", "Unknown", "Other hosts")] == [
        125,
        100,
        1775,
    ]
    for sheet in [*history, *register]:
        assert sheet.auto_filter.ref == sheet.dimensions, sheet.title
        assert "f" not in {cell.data_type for row in sheet for cell in row}, sheet.title
    assert "SHA-256" in table(register["Judged by"])[1]["judged_by"]


def test_tickets_are_read_from_a_workbook_as_people_keep_one(work):
    for number in (1, 2, 3):
        freeze = {"frozen": True, "ticket": f"CHG{number}", "reason": "r", "expires": pretend.day(9)}
        write(work / f"facts/f{number}.fact", freeze)
    book = openpyxl.Workbook()
    book.active.append(["Notes, and no tickets"])
    sheet = book.create_sheet("Changes")
    for row in (["Changes this quarter"], [], [None, "Number", "Title", "State", "Planned end date"]):
        sheet.append(row)
    sheet.append([None, "CHG0000001", "a", 3, None, "a note beside the table"])
    sheet.append([None, "CHG0000002", None, "Implement", datetime(2020, 2, 1, 18, 30)])
    sheet["XFD1048576"] = "a stray key press"
    book.create_sheet("More").append(["Issue key", "Status"])
    book["More"].append(["CHG-3", "Rejected"])
    book.save(work / "tickets.xlsx")
    findings = factsd_json("audit", "facts", "--tickets", "tickets.xlsx", cwd=work)["findings"]
    assert [finding["rule"] for finding in findings] == [
        "ticket-closed",
        "ticket-ends-earlier",
        "ticket-unapproved",
    ]
    assert "2020-02-01" in findings[1]["message"]


def test_a_workbook_that_cannot_be_read_is_refused_with_the_cause(work):
    with zipfile.ZipFile(work / "huge.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as huge:
        huge.writestr("xl/sharedStrings.xml", b" " * (257 << 20))
    write(work / "cut.xlsx", (work / "huge.xlsx").read_bytes()[:500])
    for name, cause in (("huge.xlsx", "more than 256 MiB"), ("cut.xlsx", "not an .xlsx workbook")):
        done = factsd("audit", work, "--tickets", work / name)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
