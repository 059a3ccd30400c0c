"""From cells of text to a typed column: what counts as missing, and what counts as a number."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lssfit.tables.table import Column, Numeric, Text

MISSING = ("", "NA")
# In text these are answers like any other; among numbers they can only mean that there is none.
MISSING_NUMBER = ("n/a", "na", "nan", "-nan", "null", "none", "#n/a", "<na>", ".")

EXPONENT = r"([eE][+-]?\d+)?"
GROUPING = " \u00a0\u202f'\u2019"
PLAIN_NUMBER = re.compile(rf"[+-]?(\d+\.?\d*|\.\d+){EXPONENT}", re.ASCII)
_POINT_DECIMAL = rf"^[+-]?((([1-9]\d{{0,2}}([,{GROUPING}]\d{{3}})+|\d+)\.?\d*|\.\d+){EXPONENT}|(?i:inf|infinity))$"
_COMMA_DECIMAL = rf"^[+-]?(([1-9]\d{{0,2}}([.{GROUPING}]\d{{3}})+|\d+)(,\d+)?|,\d+){EXPONENT}$"
_DOTTED_THOUSANDS = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"


def typed_column(cells: pa.Array, *, comma_decimals: bool = False) -> Column:
    """Numeric if every cell is a number, however it is punctuated; otherwise text.

    `comma_decimals` says that the file writes 1,5 for one and a half, which makes 1.234 ambiguous.
    """
    cells = _blanked(pc.utf8_trim_whitespace(cells), MISSING)
    values = _numbers(cells, comma_decimals)
    if values is None or _are_identifiers(cells, values):
        return _text(cells)
    return Numeric(values)


def uses_decimal_commas(cells: pa.Array) -> bool:
    sample = pc.utf8_trim_whitespace(cells[:1000])
    only_comma = pc.and_not(_match(sample, _COMMA_DECIMAL), _match(sample, _POINT_DECIMAL))
    return bool(pc.any(only_comma).as_py())


def _match(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern)


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return all(pc.all(_match(part, pattern), min_count=0).as_py() for part in (cells[:100], cells))


def _blanked(cells: pa.Array, spellings: tuple[str, ...], *, any_case: bool = False) -> pa.Array:
    blank = pc.is_in(pc.utf8_lower(cells) if any_case else cells, pa.array(spellings))
    return pc.if_else(blank, None, cells) if blank.true_count else cells


def _floats(cells: pa.Array) -> np.ndarray:
    values = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isnan(values), np.nan, values)  # One bit pattern for missing, so that hashes agree.


def _numbers(cells: pa.Array, comma_decimals: bool) -> np.ndarray | None:
    if not comma_decimals:
        try:
            _floats(cells[:100])  # A failed cast still visits every cell.
            return _floats(cells)
        except pa.ArrowInvalid:
            pass
    cells = pc.replace_substring(_blanked(cells, MISSING_NUMBER, any_case=True), "−", "-")
    if cells.null_count == len(cells):
        return None
    point, comma = _all_match(cells, _POINT_DECIMAL), _all_match(cells, _COMMA_DECIMAL)
    if point and comma:
        if comma_decimals and pc.any(_match(cells, _DOTTED_THOUSANDS)).as_py():
            return None
        if not comma_decimals and pc.any(pc.match_substring(cells, ",")).as_py():
            return None
    if comma:
        return _floats(pc.replace_substring(pc.replace_substring_regex(cells, f"[.{GROUPING}]", ""), ",", "."))
    return _floats(pc.replace_substring_regex(cells, f"[,{GROUPING}]", "")) if point else None


def _are_identifiers(cells: pa.Array, values: np.ndarray) -> bool:
    """Whether these are digits that lose something as numbers: leading zeros, or the last of many digits."""
    if not (np.isnan(values) | (values == np.floor(values))).all():
        return False
    if pc.any(_match(cells, r"^0\d+$")).as_py():
        return True
    if not (np.abs(values) >= 2**53).any() or not _all_match(cells, r"^\d+$"):
        return False
    return bool(pc.count_distinct(cells).as_py() > np.unique(values[~np.isnan(values)]).size)


def _text(cells: pa.Array) -> Text:
    cells = pc.utf8_normalize(cells, "NFC")
    if _all_match(cells, "(?i)^(true|false)$"):
        cells = pc.utf8_upper(cells)
    encoded = pc.dictionary_encode(cells)
    codes = pc.fill_null(encoded.indices, -1).to_numpy().astype(np.int32)
    return Text(codes, tuple(encoded.dictionary.to_pylist()))
