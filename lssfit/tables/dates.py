"""Dates, as days since 1 January 1970. A time of day is the fraction."""

import calendar
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np

from lssfit.numerics.arrays import Floats

Order = Literal["dmy", "mdy"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy")
MICROSECONDS_A_DAY = 86_400e6

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {own: k for k, name in enumerate(_NAMES.split(), 1) for own in (name, name[:3])} | {"sept": 9}
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|(?P<zone>[+-]\d\d)(?::?(?P<zone_minutes>\d\d))?)?)?"
)
_FORMS = [
    re.compile(form + _CLOCK, re.ASCII | re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})(?P<sign>[-/.])(?P<month>\d\d?)(?P=sign)(?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<sign>[-/.])(?P<other>\d\d?)(?P=sign)(?P<year>\d{4})",
        r"(?P<day>\d\d?)\.?[- /]?(?P<month>[a-z]{3,9})\.?[- /]?(?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]


def days(text: str, order: Order) -> float:
    """NaN if it is not a date. A time with a zone is taken to UTC."""
    match = next((found for form in _FORMS if (found := form.fullmatch(text))), None)
    if match is None:
        return np.nan
    part = match.groupdict()
    if "first" in part:
        part["day"], part["month"] = (part["first"], part["other"])[:: 1 if order == "dmy" else -1]
    month = int(part["month"]) if part["month"].isdigit() else _MONTHS.get(part["month"].lower(), 0)
    hour = int(part["hour"] or 0)
    if part["half"] and hour <= 12:
        hour = hour % 12 + 12 * (part["half"].upper() == "PM")
    try:
        moment = datetime(int(part["year"]), month, int(part["day"]), hour, int(part["minute"] or 0), tzinfo=UTC)
    except ValueError:
        return np.nan
    zone = part["zone"] or "+0"
    ahead = 3600 * int(zone) + 60 * int(zone[0] + (part["zone_minutes"] or "0"))
    seconds = calendar.timegm(moment.timetuple()) - ahead
    return (seconds * 10**6 + round(float(part["second"] or 0) * 1e6)) / MICROSECONDS_A_DAY


def certain_days(text: str) -> float:
    """NaN also if the day and the month could be either way round."""
    readings = {value for order in ORDERS if not np.isnan(value := days(text, order))}
    return readings.pop() if len(readings) == 1 else np.nan


def readings(cells: Sequence[str | None]) -> dict[Order, Floats]:
    """The cells' values in each order that makes dates of them all."""
    found = {}
    for order in ORDERS:
        values = np.full(len(cells), np.nan)
        for position, cell in enumerate(cells):
            if cell is not None:
                values[position] = value = days(cell, order)
                if np.isnan(value):
                    break
        else:
            found[order] = values
    return found


def date_label(value: float) -> str:
    """As ISO 8601 writes it, to the second."""
    try:
        moment = _EPOCH + timedelta(seconds=round(value * 86_400))
    except OverflowError:
        return repr(value)
    return moment.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")
