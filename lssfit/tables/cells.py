"""From cells of text to typed columns. What one column leaves open, the others of its file may settle."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lssfit.numerics.arrays import Codes, Floats
from lssfit.tables import dates
from lssfit.tables.figures import (
    COMMA_DECIMAL,
    MISSING,
    MISSING_NUMBER,
    PLAIN_NUMBER,
    Figures,
    Mark,
    all_match,
    any_true,
    blanked,
    floats,
    match,
    narrowed,
)
from lssfit.tables.options import Conventions, ReadOptions
from lssfit.tables.table import Column, Dates, Numeric, Text

__all__ = ["PLAIN_NUMBER", "Cells", "arrow_days", "typed_columns"]

type Cells = pa.Array | pa.ChunkedArray | Column  # text, or a column whose file gave it a type
_ROWS_FOR_THREADS = 50_000


@dataclass(frozen=True)
class _Open:
    """A column that is not simply plain numbers, by its different cells."""

    codes: Codes
    levels: pa.Array
    figures: Figures | None = None
    days: dict[dates.Order, Floats] = field(default_factory=dict)

    def spread(self, values: Floats) -> Floats:
        return np.append(values, np.nan)[self.codes]


@dataclass(frozen=True)
class _WithCommas:
    values: Floats


@dataclass(frozen=True)
class _Evidence:
    options: ReadOptions
    marks: set[Mark]  # that some column needs
    orders: set[dates.Order]
    dots_group: bool  # whether some column has numbers like 1.234,5
    semicolons: bool

    def mark(self, figures: Figures) -> Mark | None:
        if own := figures.marks:
            return _only(own)
        if self.options.decimal:
            return self.options.decimal
        if figures.has(","):
            return None if figures.has(".") else _only(self.marks)
        if not figures.has("."):
            return "point"
        # Programs write decimal points whatever the file's language, so decimal commas elsewhere prove nothing.
        if "comma" in self.marks:
            return "comma" if self.dots_group and "point" not in self.marks else None
        return None if self.semicolons and not self.marks else "point"

    def order(self, readings: dict[dates.Order, Floats]) -> dates.Order | None:
        if not _order_matters(readings):
            return "dmy"
        if given := self.options.date_order:
            return given if given in readings else None
        return _only(set(readings)) or _only(self.orders)


def typed_columns(
    cells: Mapping[str, Cells], options: ReadOptions, *, semicolons: bool = False
) -> tuple[dict[str, Column], Conventions]:
    """Numeric if every cell is a number, however it is punctuated; dates if every cell is one; otherwise text."""
    if len(cells) > 1 and any(len(own) > _ROWS_FOR_THREADS for own in cells.values() if not isinstance(own, Column)):
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            looks = dict(zip(cells, pool.map(_look, cells.values()), strict=True))
    else:
        looks = {name: _look(own) for name, own in cells.items()}
    unsure = {name: own for name, own in looks.items() if isinstance(own, _Open)}
    figures = {name: own.figures for name, own in unsure.items() if own.figures and own.figures.complete}
    marks: set[Mark] = {mark for own in figures.values() if (mark := _only(own.marks))}
    if any(isinstance(own, Numeric) and own is not cells[name] and _has_fractions(own) for name, own in looks.items()):
        marks.add("point")
    if any(isinstance(own, _WithCommas) for own in looks.values()):
        marks.add("comma")
    evidence = _Evidence(
        options,
        marks,
        {order for own in unsure.values() if (order := _only(set(own.days)))},
        any(own.marks == {"comma"} and own.has(".") for own in figures.values()),
        semicolons,
    )
    columns = {name: _settled(own, evidence) for name, own in looks.items()}
    orders = {evidence.order(own.days) for own in unsure.values() if own.days and _order_matters(own.days)}
    return columns, Conventions(
        decimal=options.decimal or _only(marks),
        date_order=_only({own for own in orders if own}),
        percent_columns=[name for name, own in figures.items() if own.percent],
    )


def _text(codes: Codes, levels: pa.Array) -> Text:
    """Levels that are equal become one, and those that are null become missing."""
    if all_match(levels, "(?i)^(true|false)$"):
        levels = pc.utf8_upper(levels)
    merged = pc.dictionary_encode(levels)
    if len(merged.dictionary) < len(levels):
        codes = np.append(_codes(merged), np.int32(-1))[codes]
    return Text(codes, tuple(merged.dictionary.to_pylist()))


def arrow_days(moments: pa.Array) -> Floats:
    """Of dates, timestamps or durations."""
    unit = pa.duration("us") if pa.types.is_duration(moments.type) else pa.timestamp("us")
    ticks = pc.cast(moments, unit, safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
    return floats(ticks) / dates.MICROSECONDS_A_DAY


def _look(cells: Cells) -> Column | _WithCommas | _Open:
    if isinstance(cells, Column):
        return cells
    if not pa.types.is_dictionary(cells.type) and (plain := _plain_numbers(cells)) is not None:
        return plain
    if not pa.types.is_dictionary(cells.type) and (commas := _plain_with_commas(cells)) is not None:
        return commas
    encoded = pc.dictionary_encode(cells)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    codes, levels = _codes(encoded), _tidied(encoded.dictionary)
    first = blanked(levels[:100], MISSING_NUMBER, any_case=True).drop_null()
    if len(first) and not np.isnan([dates.days(first[0].as_py(), order) for order in dates.ORDERS]).all():
        return _Open(codes, levels, days=_as_dates(blanked(narrowed(levels), MISSING_NUMBER, any_case=True)))
    if len(first) and not any_true(match(first, r"^[^\pL]*\p{Nd}|(?i)^[+-]?inf")):
        return _Open(codes, levels)
    return _Open(codes, levels, Figures.of(levels))


def _plain_numbers(cells: pa.Array) -> Numeric | None:
    """The quick way, for a column that needs no thought."""
    try:
        floats(blanked(cells[:100], MISSING))  # A failed cast still visits every cell.
        try:
            values = floats(cells)
        except pa.ArrowInvalid:
            values = floats(cells := blanked(cells, MISSING))
    except pa.ArrowInvalid:
        return None
    if any_true(match(cells[:100], r"\.")) or _has_fractions(Numeric(values)):
        return None if all_match(cells, COMMA_DECIMAL) else Numeric(values)
    return None if _are_identifiers(cells, values) else Numeric(values)


def _plain_with_commas(cells: pa.Array) -> _WithCommas | None:
    """The same, where the first cells show that a comma can only be decimal."""
    if not any_true(match(cells[:100], r"^-?(0,\d+|\d+,(\d\d?|\d{4,}))$")) or any_true(pc.match_substring(cells, ".")):
        return None
    try:
        return _WithCommas(floats(pc.replace_substring(cells, ",", ".")))
    except pa.ArrowInvalid:
        return None


def _tidied(levels: pa.Array) -> pa.Array:
    if any_true(pc.starts_with(levels, " ")):  # After a separator and a space, quotation marks are left on.
        levels = pc.replace_substring_regex(levels, r'^ +"([^"]*)" *$', r"\1")
    return blanked(pc.utf8_normalize(pc.utf8_trim_whitespace(levels), "NFC"), MISSING)


def _as_dates(levels: pa.Array) -> dict[dates.Order, Floats]:
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return dict.fromkeys(dates.ORDERS, arrow_days(pc.cast(levels, pa.timestamp("us", zone))))
    return dates.readings(levels.to_pylist())


def _settled(column: Column | _WithCommas | _Open, evidence: _Evidence) -> Column:
    if not isinstance(column, _Open):
        return Numeric(column.values) if isinstance(column, _WithCommas) else column
    if column.days and (order := evidence.order(column.days)):
        return Dates(column.spread(column.days[order]))
    figures = column.figures
    if figures is None or not any_true(figures.numbers):
        text = _text(column.codes, column.levels)
        return text if text.levels else Numeric(np.full(column.codes.size, np.nan))
    if (mark := evidence.mark(figures)) is None:
        return replace(_text(column.codes, column.levels), ambiguous=True)
    if figures.complete and not figures.bounded:
        values = floats(plain := figures.plain(mark))
        if not _are_identifiers(plain, values):
            return Numeric(column.spread(values))
    elif figures.complete:
        return _text(column.codes, figures.rewritten(mark))
    elif mark == (evidence.options.decimal or _only(evidence.marks) or ("comma" if evidence.semicolons else None)):
        # Among stray cells the numbers are made plain, so that only the strays are named, and the rest can be scored.
        counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
        if 2 * counts[figures.numbers.fill_null(False).to_numpy(zero_copy_only=False)].sum() > counts.sum():
            return _text(column.codes, pc.coalesce(figures.rewritten(mark), column.levels))
    return replace(_text(column.codes, column.levels), ambiguous=mark == "comma")


def _are_identifiers(cells: pa.Array, values: Floats) -> bool:
    """Whether these are digits that lose something as numbers: leading zeros, or the last of many digits."""
    if _has_fractions(Numeric(values)):
        return False
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    if any_true(padded) and any_true(match(cells.filter(padded), r"^0\d+$")):
        return True
    if not (np.abs(values) >= 2**53).any() or not all_match(cells, r"^\d+$"):
        return False
    return bool(pc.count_distinct(cells).as_py() > np.unique(values[~np.isnan(values)]).size)


def _has_fractions(column: Numeric) -> bool:
    return any((part > np.floor(part)).any() for part in (column.values[:100], column.values))


def _order_matters(readings: dict[dates.Order, Floats]) -> bool:
    return len(readings) == 1 or not np.array_equal(readings["dmy"], readings["mdy"], equal_nan=True)


def _codes(encoded: pa.DictionaryArray) -> Codes:
    return pc.fill_null(encoded.indices, -1).to_numpy().astype(np.int32, copy=False)


def _only[Choice](choices: set[Choice]) -> Choice | None:
    return next(iter(choices)) if len(choices) == 1 else None
