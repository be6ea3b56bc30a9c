from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter

from deputize.orchestrator.triggers.cron import Cron, check_cron

BERLIN = "Europe/Berlin"
SPRING, AUTUMN = "2027-03-28T00:45+01:00", "2027-10-31T00:45+02:00"
at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("expression", "start", "expected"),
    [
        ("30 2 * * *", SPRING, ["28 03:00+0200", "29 02:30+0200"]),
        ("0,30 2,3 * * *", SPRING, ["28 03:00+0200", "28 03:30+0200", "29 02:00+0200"]),
        ("30 * * * *", SPRING, ["28 01:30+0100", "28 03:30+0200"]),
        ("30 2 * * *", AUTUMN, ["31 02:30+0200", "01 02:30+0100"]),
        ("0 8 * * *", "2027-10-30T00:00+02:00", ["30 08:00+0200", "31 08:00+0100"]),
        ("30 * * * *", AUTUMN, ["31 01:30+0200", "31 02:30+0200", "31 02:30+0100"]),
        ("30 0-23 * * *", AUTUMN, ["31 01:30+0200", "31 02:30+0200", "31 02:30+0100"]),
    ],
)
def test_a_change_of_the_clocks_neither_drops_nor_doubles_a_run(expression, start, expected):
    ticks = islice(Cron(expression, BERLIN).after(at(start)), len(expected))
    assert [f"{tick.astimezone(ZoneInfo(BERLIN)):%d %H:%M%z}" for tick in ticks] == expected


@pytest.mark.parametrize("expression", ["30 2 * * *", "15 0 * * *", "*/20 1-3 * * *", "45 * * * *"])
@pytest.mark.parametrize(
    ("zone", "change"),
    [
        (BERLIN, "2027-03-28T01:00Z"),
        (BERLIN, "2027-10-31T01:00Z"),
        ("America/Santiago", "2027-09-05T04:00Z"),  # Midnight does not come.
        ("Australia/Lord_Howe", "2027-04-03T15:00Z"),  # By half an hour.
        ("Australia/Lord_Howe", "2027-10-02T15:30Z"),
    ],
)
def test_catching_up_finds_the_ticks_that_dbos_announces(expression, zone, change):
    """If the two disagreed on a tick's time, it would start two runs."""
    cron, start = Cron(expression, zone), at(change) - timedelta(hours=26)
    end = at(change) + timedelta(hours=3)
    as_dbos = croniter(expression, start.astimezone(ZoneInfo(zone))).all_next(datetime)
    announced = takewhile(lambda tick: tick < end, (each.astimezone(UTC) for each in as_dbos))
    started = [tick for tick in announced if cron.is_due(tick, tick)]
    for minutes in range(1, 360, 10):
        now = end - timedelta(minutes=minutes, seconds=30)
        assert cron.due(start, now) == [tick for tick in started if tick < now][-1:]


def test_of_ticks_that_are_over_a_minute_late_only_the_latest_is_due():
    since, now = at("2027-01-01T00:00Z"), at("2027-06-10T12:00:05Z")
    daily, often = Cron("0 8 * * *", "UTC"), Cron("*/20 * * * * *", "UTC")
    assert daily.due(since, now) == [at("2027-06-10T08:00Z")]
    assert daily.due(at("2027-06-10T08:00:01Z"), now) == []
    assert [f"{tick:%M:%S}" for tick in often.due(since, now)] == ["59:20", "59:40", "00:00"]
    # A machine that wakes from sleep is told of every tick.
    assert daily.is_due(at("2027-06-10T08:00Z"), now)
    assert not daily.is_due(at("2027-06-09T08:00Z"), now)
    assert often.is_due(at("2027-06-10T11:59:20Z"), now)
    assert not often.is_due(at("2027-06-10T11:59:00Z"), now)


@pytest.mark.parametrize(
    "expression", ["0 8 * * MON-FRI", "@daily", "0 0 L mar,apr *", "0 0 29 2 *"]
)
def test_usual_expressions_are_taken(expression):
    check_cron(expression, BERLIN)


@pytest.mark.parametrize(
    ("expression", "zone", "reason"),
    [
        ("every morning", "UTC", "five fields"),
        ("", "UTC", "five fields"),
        ("0 25 * * *", "UTC", "out of range"),
        ("*/0 * * * *", "UTC", "five fields"),
        ("@reboot", "UTC", "five fields"),
        ("H * * * *", "UTC", "five fields"),
        ("R(0-9) * * * *", "UTC", "random"),
        ("0 0 30 2 *", "UTC", "never comes"),
        ("0 8 * * *", "Europe/Berlim", "Europe/Berlin"),
        ("0 8 * * *", "Europe", "unknown timezone"),
        ("0 8 * * *", "", "unknown timezone"),
    ],
)
def test_a_schedule_that_cannot_be_kept_is_refused(expression, zone, reason):
    with pytest.raises(ValueError, match=reason):
        check_cron(expression, zone)
