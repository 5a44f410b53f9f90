"""Reads a time as people write it, and refuses one that could mean two instants."""

import math
import re
import warnings
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser
from dateutil.relativedelta import relativedelta

from mytorch_lite.course.errors import UserError

ZONE_STEP = timedelta(minutes=15)  # any two zones differ by a multiple of this
# CST, BST, IST and the like are left out: each names several zones.
_HOURS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "AOE": -12, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2},
    **{"EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_REGIONS = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_OFFSET = re.compile(r"(.*(?::\d\d(?:\.\d+)?|[ap]m|\s))(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", re.I)
_NAME = re.compile(r"(.*?)([a-z][\w/+-]*)", re.I)
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)", re.I)
_EXAMPLE = '"2027-03-12 17:00 America/New_York" or "12 March 2027 5pm +01:00"'


def read_time(text: str, zone: str = "") -> datetime:
    """Read a time, in `zone` if the text names no other. A day alone means its last second."""
    rest, named = _split_zone(" ".join(text.split()), zone)
    local = _read_local(rest, text)
    if not (where := named or (zone and zone_named(zone))):
        raise UserError(f"{text!r} has no time zone. Add one, or set c.LatePolicy.timezone.")
    moment = local.replace(tzinfo=where)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise UserError(f"the clocks change at {text!r}. Give an offset, such as -04:00.")
    return moment


def in_utc(moment: datetime) -> datetime:
    """Convert to UTC with no zone attached, which is how the gradebook keeps a time."""
    return moment.astimezone(UTC).replace(tzinfo=None)


def utc_now() -> datetime:
    return in_utc(datetime.now(UTC))


def time_or_none(stamp: str) -> datetime | None:
    """Read one of nbgrader's timestamps. Its own parser reads -0400 as seconds, and EDT as UTC."""
    with suppress(UserError, ValueError, OverflowError):
        return in_utc(read_time(stamp, "UTC"))
    return None


def zone_offset(differences: list[timedelta]) -> timedelta | None:
    """Return how far two clocks are apart, if most readings of the same events agree on it."""
    rounded = Counter(ZONE_STEP * round(difference / ZONE_STEP) for difference in differences)
    for offset, count in rounded.most_common(1):
        if count > max(1, len(differences) / 2) and abs(offset) <= timedelta(days=1):
            return offset
    return None


def show_time(utc: datetime, zone: str = "") -> str:
    return f"{utc.replace(tzinfo=UTC).astimezone(zone_named(zone or 'UTC')):%a %Y-%m-%d %H:%M %Z}"


def show_duration(seconds: float) -> str:
    """Write a length of time in its two largest units, such as "2 days 5 hours"."""
    length = relativedelta(seconds=math.ceil(seconds))
    counts = {unit: getattr(length, f"{unit}s") for unit in ("day", "hour", "minute", "second")}
    return " ".join([f"{n} {unit}{'s' * (n > 1)}" for unit, n in counts.items() if n][:2])


def zone_named(name: str) -> tzinfo:
    if not (zone := _find_zone(name)):
        raise UserError(f"{name!r} is not a time zone. Write one such as Europe/Berlin.")
    return zone


def _find_zone(name: str) -> tzinfo | None:
    if name.upper() in _HOURS:
        return timezone(timedelta(hours=_HOURS[name.upper()]), name.upper())
    if name.upper() in _REGIONS:
        return ZoneInfo(f"America/{_REGIONS[name.upper()]}")
    return ZoneInfo(place) if (place := _places().get(name.lower())) else None


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name}


def _split_zone(text: str, usual: str) -> tuple[str, tzinfo | None]:
    if (found := _OFFSET.fullmatch(text)) and int(found[3]) <= 14:
        offset = timedelta(hours=int(found[3]), minutes=int(found[4] or 0))
        return found[1], timezone(offset if found[2] == "+" else -offset)
    found = _NAME.fullmatch(text)
    if found and (zone := _find_zone(found[2]) or _near(found[2], usual)):
        return found[1], zone
    return text, None


def _near(abbreviation: str, usual: str) -> tzinfo | None:
    """Resolve an abbreviation such as CST by the course's zone, if that leaves one meaning."""
    places = [usual, "America/Chicago"] if usual.startswith("America/") else [usual]
    for place in filter(None, places):
        for month in (1, 7):
            moment = datetime(utc_now().year, month, 1, tzinfo=zone_named(place))
            if moment.tzname() == abbreviation.upper():
                return timezone(moment.utcoffset() or timedelta(), abbreviation.upper())
    return None


def _read_local(text: str, whole: str) -> datetime:
    text = re.sub(r"\bnoon\b", "12:00", text, flags=re.I)
    year_first = bool(re.match(r"\d{4}", text))
    try:
        with warnings.catch_warnings(action="error"):  # it only warns of a zone that it ignores
            # A part that the text leaves out comes from the default. So it differs in these two.
            one = parser.parse(text, default=datetime(2004, 1, 1, 0))
            two = parser.parse(text, default=datetime(2008, 3, 9, 1))
            swapped = parser.parse(text, default=datetime(2004, 1, 1, 0), dayfirst=not year_first)
    except parser.UnknownTimezoneWarning:
        raise UserError(f"{whole!r} has an unknown or ambiguous zone. Write {_EXAMPLE}.") from None
    except (ValueError, OverflowError):
        raise UserError(f"cannot read {whole!r} as a time. Write {_EXAMPLE}.") from None
    if one.tzinfo or (one.month, one.day) != (two.month, two.day):
        raise UserError(f"{whole!r} needs a month, a day and one zone at its end: {_EXAMPLE}.")
    if one != swapped:
        raise UserError(f"{whole!r} may be {one:%d %B} or {swapped:%d %B}. Write the month's name.")
    if one.year != two.year:
        one = _in_nearest_year(one)
    if not 1000 < one.year < 9000:  # near the ends of the calendar, a change of zone overflows
        raise UserError(f"{whole!r} is in the year {one.year}. Write {_EXAMPLE}.")
    weekday = _WEEKDAY.search(text)
    if weekday and one.weekday() != parser.parserinfo().weekday(weekday[1]):
        raise UserError(f"{one:%d %B %Y} is a {one:%A}, but you wrote {whole!r}.")
    return one if one.hour == two.hour else one.replace(hour=23, minute=59, second=59)


def _in_nearest_year(moment: datetime) -> datetime:
    now = utc_now()
    dates = [moment + relativedelta(year=now.year + step) for step in (-1, 0, 1)]
    return min(dates, key=lambda date: abs(date - now))
