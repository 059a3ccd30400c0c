"""Text columns that were probably not meant as categories. Taking one for a factor would be a silent misread."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from lssfit.errors import listed, quoted
from lssfit.tables.dates import ORDERS, certain_days, days
from lssfit.tables.figures import EITHER_MARK, EXPONENT, GROUPING, MISSING_NUMBER, PLAIN_NUMBER
from lssfit.tables.table import Text

_MEASUREMENT = re.compile(rf"[<>≤≥~=$€£(]*\s*[+−-]?[$€£]?[.,]?\d[\d.,{GROUPING}]*{EXPONENT}\s?[%$€£)]?")
_NUMBER = re.compile(rf"[+-]?\d+([.,{GROUPING}]\d+)?{EXPONENT}\s?%?|{PLAIN_NUMBER.pattern}")
_MARKED = re.compile(r"\d[.,]\d")
_WITH_UNIT = re.compile(r"[+-]?\d+([.,]\d+)?\s?[^\W\d][\w/%²³]*")
_DATE = re.compile(
    r"(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{2,4}"
    r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4})(,?[T ].*)?"
)
_LEVELS_EXAMINED = 5_000  # More than a factor may have.
_FEW_LEVELS = 10


def doubt(name: str, column: Text) -> str | None:
    """What is wrong with the column and how to mend it, or None."""
    counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
    commonest = np.argsort(-counts, kind="stable")[:_LEVELS_EXAMINED]
    levels, counts = [column.levels[code][:100] for code in commonest.tolist()], counts[commonest]

    def mostly(pattern: re.Pattern[str], *, by_rows: bool = True) -> bool:
        matches = np.array([bool(pattern.fullmatch(level)) for level in levels], dtype=bool)
        most_rows = counts[matches].sum() > counts.sum() / 2
        return bool((by_rows and most_rows) or matches.sum() > max(_FEW_LEVELS, matches.size / 2))

    def examples(wanted: Callable[[str], object]) -> str:
        rows = np.flatnonzero(np.array([*(bool(wanted(level)) for level in column.levels), False])[column.codes])
        shown = listed([f"row {row + 1} has {quoted(column.levels[column.codes[row]])}" for row in rows[:5]])
        return f"{shown}, and {rows.size - 5:,} more rows are like these" if rows.size > 5 else shown

    subject = f"Column {quoted(name)}"
    if mostly(_DATE):
        if strays := examples(lambda level: not (_is_date(level) or level.lower() in MISSING_NUMBER)):
            return (
                f"{subject} looks like dates, but {strays}. Write dates as 2020-04-03, and leave missing cells empty."
            )
        unsure = examples(lambda level: _is_date(level) and np.isnan(certain_days(level))) or examples(_is_date)
        return (
            f"{subject} holds dates whose day and month could be either way round, or are not in one order: {unsure}."
            " Read the file with `date_order` as dmy or mdy, or write dates as 2020-04-03."
        )
    either = column.ambiguous and all(EITHER_MARK.fullmatch(own) or not _MARKED.search(own) for own in levels)
    if either and mostly(_MEASUREMENT) and (unsure := examples(EITHER_MARK.fullmatch)):
        return (
            f"{subject} has numbers whose mark could be decimal or separate thousands: {unsure}. Read the file"
            " with `decimal` as point or comma."
        )
    if mostly(_MEASUREMENT) or mostly(_WITH_UNIT, by_rows=False):
        # Ordinary spellings of missing, and percent signs, would pass if it were not for the other strays.
        worst = examples(lambda level: not (_NUMBER.fullmatch(level) or level.lower() in MISSING_NUMBER))
        if strays := worst or examples(lambda level: not PLAIN_NUMBER.fullmatch(level)):
            return (
                f"{subject} looks like numbers, but {strays}. Write plain numbers, with a decimal point and no"
                " thousands separator or unit, and leave missing cells empty."
            )
        return (
            f"{subject} could be numbers or labels: {examples(bool)}. For numbers, write them with no leading zeros"
            " and no thousands separator."
        )
    return twin_levels(name, [column.levels[code] for code in commonest.tolist()])


def twin_levels(name: str, levels: Iterable[str]) -> str | None:
    spellings: dict[str, str] = {}
    for level in levels:
        plain = "".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".,;")
        if (twin := spellings.setdefault(plain, level)) != level:
            pair = f"{quoted(twin)} and {quoted(level)}"
            return f"Column {quoted(name)} has levels that look like one, typed in two ways: {pair}."
    return None


def _is_date(level: str) -> bool:
    return any(not np.isnan(days(level, order)) for order in ORDERS)
