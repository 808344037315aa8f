"""Windows and `next_clear`, beside an oracle that is made of dateutil's recurrence rules and zoneinfo."""

import os
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil import rrule
from programs import factsd_json, write

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
ORDINALS = {1: "1st", 2: "2nd", 3: "third", 4: "4th", 5: "5th", -1: "last"}
# Their clocks change by an hour, by half an hour, at midnight, and not at all.
ZONES = [
    "Europe/Berlin",
    "America/New_York",
    "Australia/Lord_Howe",
    "America/Santiago",
    "Asia/Kolkata",
    "UTC",
]
# Near changes of those clocks, a leap day and a year's end.
TIMES = ["2027-03-13", "2027-03-27", "2027-04-03", "2027-09-04", "2027-10-30", "2027-12-30", "2028-02-27"]
STEP, DAY = timedelta(minutes=30), timedelta(days=1)
SPAN = {"dtstart": datetime(2026, 12, 1), "until": datetime(2029, 6, 1)}


def cycle(first, last, items):
    start, end = items.index(first), items.index(last)
    return items[start : end + 1] if start <= end else items[start:] + items[: end + 1]


def days(rng):
    """Their words, their dates, and their one weekday if they have one."""
    weekday = rng.randrange(7)
    match rng.randrange(5):
        case 0:
            return WEEKDAYS[weekday], rrule.rrule(rrule.WEEKLY, byweekday=weekday, **SPAN), weekday
        case 1:
            last = rng.randrange(7)
            rule = rrule.rrule(rrule.WEEKLY, byweekday=cycle(weekday, last, list(range(7))), **SPAN)
            return f"{WEEKDAYS[weekday]}-{WEEKDAYS[last]}", rule, None
        case 2:
            nth, later = rng.choice(list(ORDINALS)), rng.choice([0, 0, 4, 11, -2])
            rule = rrule.rrule(rrule.MONTHLY, byweekday=rrule.weekdays[weekday](nth), **SPAN)
            words = f"{ORDINALS[nth]} {WEEKDAYS[weekday]}" + (f"{later:+}" if later else "")
            return words, [day + later * DAY for day in rule], (weekday + later) % 7
        case 3:
            first, last = rng.choice([1, 15, 28, 29, 30, 31]), rng.choice([1, 3, 14, 29, 31])
            rule = rrule.rrule(rrule.MONTHLY, bymonthday=cycle(first, last, list(range(1, 32))), **SPAN)
            return f"day {first}-{last}", rule, None
    year = [f"{day:%b} {day.day}" for day in rrule.rrule(rrule.DAILY, datetime(2024, 1, 1), count=366)]
    first, last = (rng.choice(["Dec 20", "Jan 2", "Feb 29", "Mar 1", rng.choice(year)]) for _ in range(2))
    wanted = set(cycle(first, last, year))
    return (
        f"{first}-{last}",
        [day for day in rrule.rrule(rrule.DAILY, **SPAN) if f"{day:%b} {day.day}" in wanted],
        None,
    )


def window(rng):
    """Its words, and a function that says whether it is open at an instant."""
    words, dates, weekday = days(rng)
    opens, closes = (STEP * step for step in rng.sample([0, 1, 4, 5, 6, 12, 36, 44, 47], 2))
    clock = lambda time: f"{datetime.min + time:%H:%M}"  # noqa: E731
    if weekday is not None and rng.random() < 0.4:
        last = rng.randrange(7)
        words += f" {clock(opens)}-{WEEKDAYS[last]} {clock(closes)}"
        length = (closes + (last - weekday) * DAY - opens) % (7 * DAY)
    elif rng.random() < 0.7:
        words, length = f"{words} {clock(opens)}-{clock(closes)}", (closes - opens) % DAY
    else:
        opens, length = timedelta(), DAY
    zone = rng.choice(ZONES)
    on_the_wall = {day + opens + STEP * step for day in dates for step in range(length // STEP)}
    return f"{words} {zone}", lambda time: time.astimezone(ZoneInfo(zone)).replace(tzinfo=None) in on_the_wall


def entry(rng, now, ends_by_itself):
    """Its terms, and a function that says whether it blocks packages at an instant."""
    during, excepted = ([window(rng) for _ in range(rng.choice(counts))] for counts in ([0, 1, 1, 2], [0, 1]))
    starts, expires = now + STEP * rng.randrange(-900, 200), now + STEP * rng.randrange(200, 9000)
    terms = {"reason": "r", "starts": starts.isoformat(), "only": rng.choice(["packages", "", "", "reboot"])}
    terms |= {"during": [words for words, _ in during], "except": [words for words, _ in excepted]}
    terms |= {"expires": (expires - timedelta(seconds=1)).isoformat()} if rng.random() < 0.7 else {}

    def blocks(time):
        if "expires" in terms and time >= expires:
            return not ends_by_itself
        is_during = not during or any(is_open(time) for _, is_open in during)
        return starts <= time and is_during and not any(is_open(time) for _, is_open in excepted)

    return {
        name: term for name, term in terms.items() if term
    }, lambda time: terms["only"] != "reboot" and blocks(time)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACTSD_SEEDS", "3"))))
def test_the_verdict_and_the_next_clear_instant_are_the_oracles(seed, work):
    rng, wrong, kinds = random.Random(seed), [], set()
    for _ in range(40):
        now = datetime.fromisoformat(rng.choice(TIMES)).replace(tzinfo=UTC) + STEP * rng.randrange(96)
        own, calendar = [entry(rng, now, False)], [entry(rng, now, True) for _ in range(rng.randrange(4))]
        write(work / "facts/exception.fact", {"frozen": True, **own[0][0]})
        write(work / "factsd.yml", {"calendar": [terms for terms, _ in calendar]})
        times = (now + STEP * step for step in range(400 * 48 + 1))
        clear = next((time for time in times if not any(blocks(time) for _, blocks in own + calendar)), None)
        guard = factsd_json("guard", "facts", "--action", "packages", "--as-of", now.isoformat(), cwd=work)
        found = guard["next_clear"] and datetime.fromisoformat(guard["next_clear"])
        if (found, guard["may_change"], guard["problems"]) != (clear, clear == now, []):
            wrong.append((now, [terms for terms, _ in own + calendar], clear, guard["msg"]))
        kinds.add("never" if clear is None else "now" if clear == now else "later")
    assert wrong == [] and kinds >= {"now", "later"}
