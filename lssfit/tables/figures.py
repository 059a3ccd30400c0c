"""Numbers as people write them: with either decimal mark, thousands separators, percent signs or a "<"."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lssfit.numerics.arrays import Floats

Mark = Literal["point", "comma"]

MISSING = ("", "NA")
# In text these are answers like any other; among numbers they can only mean that there is none.
MISSING_NUMBER = ("n/a", "na", "nan", "-nan", "nat", "null", "none", "#n/a", "<na>", ".")

EXPONENT = r"([eE][+-]?\d+)?"
GROUPING = " \u00a0\u202f\u2009'\u2019"
PLAIN_NUMBER = re.compile(rf"[+-]?(\d+\.?\d*|\.\d+){EXPONENT}", re.ASCII)
BOUNDED = re.compile(rf"(?P<sign><=|>=|[<>≤≥])\s*(?P<number>{PLAIN_NUMBER.pattern})", re.ASCII)
EITHER_MARK = re.compile(r"[<>≤≥= ]*[+-]?[1-9]\d{0,2}[.,]\d{3}\s?%?")
COMMA_DECIMAL = rf"^[+-]?(([1-9]\d{{0,2}}([.{GROUPING}]\d{{3}})+|\d+)(,\d+)?|,\d+){EXPONENT}$"
_POINT_DECIMAL = (
    rf"^[+-]?((([1-9]\d{{0,2}}([,{GROUPING}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}|\d+)(\.\d*)?|\.\d+){EXPONENT}"
    r"|(?i:inf|infinity))$"
)
_BOUND, _PERCENT = r"^(<=|>=|[<>≤≥])\s*", r"[\s\x{a0}\x{202f}]?%$"
# Not NFKC, which would make 102 of 10².
_NARROWED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: "-"}


@dataclass(frozen=True)
class Figures:
    """A column's different cells, seen as numbers."""

    cells: pa.Array  # null where a missing number is spelt out
    bare: pa.Array  # without a bound's sign or a percent sign
    fits: dict[Mark, pa.Array]  # whether each is a number with this decimal mark

    @classmethod
    def of(cls, levels: pa.Array) -> Figures:
        cells = blanked(narrowed(levels), MISSING_NUMBER, any_case=True)
        bare = _without(cells, _BOUND)
        if all_match(bare, _PERCENT):  # Beside 45%, a plain 0.5 could be on either scale.
            bare = _without(bare, _PERCENT)
        return cls(cells, bare, {"point": match(bare, _POINT_DECIMAL), "comma": match(bare, COMMA_DECIMAL)})

    @property
    def numbers(self) -> pa.Array:
        return pc.or_(*self.fits.values())

    @property
    def complete(self) -> bool:
        return bool(pc.all(self.numbers).as_py())

    @property
    def bounded(self) -> bool:
        return any_true(match(self.cells, _BOUND))

    @property
    def percent(self) -> bool:
        return any_true(pc.ends_with(self.cells, "%"))

    @property
    def marks(self) -> set[Mark]:
        """Those that some cell needs."""
        either = pc.and_(*self.fits.values())
        return {mark for mark, own in self.fits.items() if any_true(pc.and_not(own, either))}

    def has(self, character: str) -> bool:
        return any_true(pc.and_(self.numbers, pc.match_substring(self.bare, character)))

    def plain(self, mark: Mark) -> pa.Array:
        """With a decimal point and nothing else; null where it is not a number."""
        own = _without(pc.if_else(self.fits[mark], self.bare, None), f"[{',' if mark == 'point' else '.'}{GROUPING}]")
        return pc.replace_substring(own, ",", ".") if mark == "comma" else own

    def rewritten(self, mark: Mark) -> pa.Array:
        """The same, but a bound keeps its sign."""
        signs = pc.replace_substring_regex(self.cells, r"^([<>≤≥]=?\s*)?.*", r"\1", max_replacements=1)
        return pc.binary_join_element_wise(signs, self.plain(mark), "")


def narrowed(cells: pa.Array) -> pa.Array:
    """With ASCII for full-width characters and the minus sign."""
    if not pc.string_is_ascii(cells).false_count:
        return cells
    return pa.array([cell and cell.translate(_NARROWED) for cell in cells.to_pylist()], pa.string())


def floats(cells: pa.Array) -> Floats:
    values = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    missing = np.isnan(values)
    return np.where(missing, np.nan, values) if missing.any() else values  # One NaN, so that hashes agree.


def match(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern)


def all_match(cells: pa.Array, pattern: str) -> bool:
    return all(pc.all(match(part, pattern), min_count=0).as_py() for part in (cells[:100], cells))


def any_true(flags: pa.Array) -> bool:
    return bool(pc.any(flags).as_py())


def blanked(cells: pa.Array, spellings: tuple[str, ...], *, any_case: bool = False) -> pa.Array:
    blank = pc.is_in(pc.utf8_lower(cells) if any_case else cells, pa.array(spellings))
    return pc.if_else(blank, None, cells) if any_true(blank) else cells


def _without(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.replace_substring_regex(cells, pattern, "") if any_true(match(cells, pattern)) else cells
