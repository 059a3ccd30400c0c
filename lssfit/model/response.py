"""From a row's cells to what is known of its response, in a fit and in a prediction alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lssfit.errors import SpecError, quoted
from lssfit.families.domains import Domain
from lssfit.families.family import Family
from lssfit.families.law import Law
from lssfit.families.restricted import Truncated
from lssfit.fitting.observed import Observed
from lssfit.formula.codings import Levels
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Call, Name, Node, column_names, label
from lssfit.model.spec import ModelSpec
from lssfit.numerics.arrays import Floats, Mask

_OFF_GRID = 1e-6  # of a step of the resolution
_SIGNS = {"left": ("<", "<=", "≤"), "right": (">", ">=", "≥")}


@dataclass(frozen=True)
class Response:
    spec: ModelSpec
    family: Family  # with its links, and on the user's range
    node: Node
    classes: Levels | None = None  # of a multinomial response that is text

    @cached_property
    def law(self) -> Law:
        """Of the values that can be recorded."""
        limits, parent = self.spec.truncation, self.family.law
        if limits is None:
            return parent
        lower = -np.inf if limits.lower is None else limits.lower
        upper = np.inf if limits.upper is None else limits.upper
        if step := self.spec.resolution:  # The limits are of what was recorded, so they take in whole steps.
            first, last = np.ceil(lower / step - _OFF_GRID), np.floor(upper / step + _OFF_GRID)
            start = lower if limits.lower is None else np.nextafter((first - 0.5) * step, np.inf)
            return Truncated(parent, start, (last + 0.5) * step)
        # A count's lower limit of 0 would cut nothing. It is how R asks for the zeros to be cut.
        return Truncated(parent, 1 if parent.support.whole and lower == 0 else lower, upper)

    @property
    def side_columns(self) -> list[str]:
        """Those that say how to read the response."""
        trials = [] if self.spec.trials is None else [self.spec.trials]
        return trials + (self.spec.censoring.columns if self.spec.censoring else [])

    @property
    def columns(self) -> list[str]:
        return column_names(self.node) + self.side_columns

    @cached_property
    def bounds(self) -> dict[str, str]:
        """By side, the response's own column, if `censoring` names it: cells such as <3 are then censored."""
        own, node = column_names(self.node), self.node
        sides = {side: name for side, name in self.spec.censoring or () if side in _SIGNS and name in own}
        while isinstance(node, Call) and node.function in ("log", "sqrt") and len(node.arguments) == 1:
            node = node.arguments[0]
        if sides and not isinstance(node, Name):
            detail = (
                f"Cells such as <3 may not be bounds of {quoted(self.node.text)}. With them, the response must be the"
                " column itself, its log or its square root."
            )
            raise SpecError("invalid_censoring", detail)
        return sides

    def observe(self, rows: Rows, *, required: bool = True) -> tuple[Floats, Observed]:
        """The recorded values, and what they say. Both are NaN where a response is missing or the row is rejected."""
        y, trials = self._recorded(rows, required), self.trials(rows)
        if self.spec.censoring is None and self.spec.resolution is None:
            return y, Observed(self._inside(rows, y, self.law.support.contains(y), trials), trials)
        support, (lower, upper) = self.law.support, self._ends(rows, y)
        if isinstance(self.law, Truncated):
            lower, upper = self._cut(rows, y, lower, upper, self.law.ends)
        if trials is not None:
            upper = np.minimum(upper, trials)
        exact, inner = np.isnan(lower), _value_between(support, y, lower, upper)
        possible = np.where(exact, support.contains(y), support.contains(inner) & (lower < inner) & (inner <= upper))
        if support.whole:
            exact |= np.floor(np.minimum(upper, support.upper - 1)) - np.floor(np.maximum(lower, support.lower)) == 1
        inner = self._inside(rows, y, possible, trials, np.where(np.isnan(lower), y, inner))
        exact |= np.isnan(inner)
        if exact.all():
            return y, Observed(inner, trials)
        return y, Observed(inner, trials, np.where(exact, np.nan, lower), np.where(exact, np.nan, upper))

    def _cut(
        self, rows: Rows, y: Floats, lower: Floats, upper: Floats, ends: tuple[Floats, Floats]
    ) -> tuple[Floats, Floats]:
        start, end, step = np.maximum(lower, ends[0]), np.minimum(upper, ends[1]), self.spec.resolution or np.nan
        kept, rounded = (end - start) / step, np.abs((upper - lower) / step - 1) < _OFF_GRID
        rows.reject(
            rounded & (kept > _OFF_GRID) & (kept < 1 - _OFF_GRID),
            "invalid_resolution",
            lambda row: (
                f"has {y[row]:.10g} for {self._name}, which is next to a limit of `truncation` and is not a multiple of"
                " `resolution`. Shift the response so that its values are."
            ),
        )
        return start, np.where(rounded & (kept <= _OFF_GRID), start, end)

    def _recorded(self, rows: Rows, required: bool) -> Floats:
        if self.classes:
            codes, given = self.classes.codes(rows), rows.labels(self.node.text)
            rows.reject(
                (codes < 0) & ~given.missing,
                "unknown_level",
                lambda row: (
                    f"has {quoted(given.levels[given.codes[row]])} for {self._name}, which is not one of its classes."
                ),
            )
            return np.where(codes < 0, np.nan, codes + 1.0)
        if self.law.has_trials and isinstance(self.node, Name):
            rows.allow_true_and_false(self.node.name)
        for name in self.bounds.values():
            rows.allow_bounds(name, [sign for side in self.bounds for sign in _SIGNS[side]])
        y = rows.numbers(self.node.text, required=required)
        if self.bounds and self.law.support.whole:  # A count below 3 is at most 2, and one from 3 up is above 2.
            y = np.where(rows.signed(next(iter(self.bounds.values())), ("<", ">=", "≥")), np.ceil(y) - 1, y)
        if not (self.spec.response_range or self.spec.squeeze):
            return y
        lowest, highest = self.spec.response_range or (0, 1)
        outside = (y < lowest) | (y > highest)
        rows.reject(
            outside,
            "outside_support",
            lambda row: f"has {y[row]:.10g} for {self._name}, outside the range of {lowest:.10g} to {highest:.10g}.",
        )
        margin = (self.spec.squeeze or 0) * (highest - lowest)
        return np.select([outside, y == lowest, y == highest], [np.nan, lowest + margin, highest - margin], y)

    def trials(self, rows: Rows) -> Floats | None:
        if (name := self.spec.trials) is None:
            return np.ones(rows.count) if self.law.has_trials else None
        trials = rows.numbers(Name(name).text)
        rows.reject(
            (trials < 0) | (trials > np.floor(trials)),
            "invalid_trials",
            lambda row: f"has {trials[row]:.10g} for {quoted(name)}, but trials are whole numbers from 0 up.",
        )
        fewest = self.law.support.lower + 1
        rows.reject(
            trials < fewest,
            "invalid_trials",
            lambda row: f"has {trials[row]:.10g} for {quoted(name)}, fewer trials than `truncation` allows successes.",
        )
        return trials

    def _ends(self, rows: Rows, y: Floats) -> tuple[Floats, Floats]:
        half, censoring = (self.spec.resolution or np.nan) / 2, self.spec.censoring
        lower, upper, censored = y - half, y + half, np.zeros(rows.count, dtype=bool)
        rows.reject(
            lower == upper, "invalid_resolution", lambda _: f"has a {self._name} too large for so fine a `resolution`."
        )
        if censoring is None:
            return lower, upper
        for side, name, ends in (("left", censoring.left, (-np.inf, y)), ("right", censoring.right, (y, np.inf))):
            if name is not None:
                flagged = rows.signed(name, _SIGNS[side]) if side in self.bounds else _flags(rows, name)
                rows.reject(
                    flagged & censored, "invalid_censoring", lambda _: "is censored on both the left and the right."
                )
                lower, upper = np.where(flagged, ends[0], lower), np.where(flagged, ends[1], upper)
                censored |= flagged
        if (name := censoring.upper) is not None:
            given = rows.column(name)
            rows.reject(
                (given < y) & ~censored,
                "invalid_censoring",
                lambda row: f"has {given[row]:.10g} for {quoted(name)}, below its {y[row]:.10g} for {self._name}.",
            )
            wide = (given > y) & ~censored
            lower, upper = np.where(wide, y, lower), np.where(wide, given, upper)
        return lower, upper

    def _inside(
        self, rows: Rows, y: Floats, possible: Mask, trials: Floats | None, inner: Floats | None = None
    ) -> Floats:
        inner = y if inner is None else inner
        if trials is not None:
            source = "Give `trials`." if self.spec.trials is None else f"They are in {quoted(self.spec.trials)}."
            rows.reject(
                inner > trials,
                "outside_support",
                lambda row: f"has {y[row]:.10g} for {self._name}, more than its {trials[row]:.10g} trials. {source}",
            )
        if possible.all():
            return inner
        rows.reject(~possible & ~np.isnan(y), "outside_support", lambda row: self._outside(y[row]))
        return np.where(possible, inner, np.nan)

    def _outside(self, value: float) -> str:
        subject = f"{self.family.name}, as truncated," if self.spec.truncation else self.family.name
        support, advice = self.law.support, "Correct the value, or choose a family that allows it."
        if not support.whole and value in (support.lower, support.upper) and not self.spec.censoring:
            advice += " If it was rounded to that, give `resolution`."
        return f"has {value:.10g} for {self._name}, but {subject} takes only {support.description}. {advice}"

    @property
    def _name(self) -> str:
        return quoted(label(self.node))


def _flags(rows: Rows, name: str) -> Mask:
    rows.allow_true_and_false(name)
    values = rows.column(name)
    rows.reject(
        (values != 0) & (values != 1) & ~np.isnan(values),
        "invalid_censoring",
        lambda _: (
            f"has neither 0 nor 1 for {quoted(name)}, which must be 1 where the row is censored, and otherwise 0."
        ),
    )
    return values == 1


def _value_between(support: Domain, y: Floats, lower: Floats, upper: Floats) -> Floats:
    """A typical value of the support in each interval, if it has any."""
    if support.whole:
        first, last = np.maximum(np.floor(lower), support.lower) + 1, np.minimum(np.floor(upper), support.upper - 1)
        return np.where(
            np.isfinite(upper - lower), np.floor((first + last) / 2), np.where(np.isinf(upper), first, last)
        )
    start, end = np.maximum(lower, support.lower), np.minimum(upper, support.upper)
    beyond = np.maximum(np.nextafter(start, np.inf), np.where(start == support.lower, support.some_value, start))
    middle = np.where(np.isfinite(end - start), (start + end) / 2, np.where(np.isinf(end), beyond, end))
    for atom in support.atoms:
        middle = np.where((lower < atom) & (atom <= upper), atom, middle)
    return middle
