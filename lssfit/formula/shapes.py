"""Codings whose form was chosen from the response. `lssfit.shaping` chooses it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lssfit.errors import quoted
from lssfit.formula.codings import Factor, Learnt, Linear, NaturalSpline, Polynomial, Ranged
from lssfit.formula.functions import MOST_UNITS
from lssfit.formula.rows import Rows
from lssfit.limits import MOST_TREES
from lssfit.numerics.arrays import Floats
from lssfit.numerics.trees import Nodes

_LONGEST_RULE = 30  # A file from elsewhere may have a tree of any depth.

Input = Annotated[Linear | Factor, Field(discriminator="kind")]


class Shape(Learnt):
    inputs: list[Input]
    ranges: list[Ranged]
    """Of the inputs that are numbers."""

    df: float = Field(ge=0)
    """What choosing the form cost, on top of its columns."""

    @property
    def sources(self) -> list[Linear | Factor]:
        return self.inputs

    @property
    def width(self) -> int:
        return sum(len(own.names(True)) for own in self.inputs)

    def names(self, full: bool) -> list[str]:
        return [self.label]

    def columns(self, rows: Rows, full: bool) -> Floats:
        for own in self.ranges:
            own.warn_outside(rows, rows.numbers(own.expression))
        return self.at(input_columns(self.inputs, rows), rows)

    def at(self, inputs: Floats, rows: Rows) -> Floats:
        raise NotImplementedError

    def is_sound(self) -> bool:
        """Whether its sizes agree, in a file from elsewhere."""
        raise NotImplementedError


def input_columns(inputs: list[Linear | Factor], rows: Rows) -> Floats:
    return np.vstack([own.columns(rows, True) for own in inputs])


def fractional_powers(x: Floats, powers: list[float]) -> Floats:
    """0 stands for the logarithm, and each repeat of a power brings another factor of it."""
    logs = np.log(x)
    return np.array([x**power * logs ** (powers[:k].count(power) + (not power)) for k, power in enumerate(powers)])


class FractionalPolynomial(Shape):
    kind: Literal["fp"] = "fp"
    shift: float
    powers: list[float]

    def names(self, full: bool) -> list[str]:
        return [
            f"{self.label}[{power:g}{' log' * self.powers[:k].count(power)}]" for k, power in enumerate(self.powers)
        ]

    def at(self, inputs: Floats, rows: Rows) -> Floats:
        limit = f"has {quoted(self.subject)} at or below {0 - self.shift:.10g}, where {self.label} does not exist."
        rows.reject(inputs[0] + self.shift <= 0, "out_of_range", lambda _: limit)
        return fractional_powers(inputs[0] + self.shift, self.powers)

    def is_sound(self) -> bool:
        return 0 < len(self.powers) <= 3


class MergedLevels(Shape):
    kind: Literal["pcat"] = "pcat"
    groups: list[int]
    """For each level. The first level is in group 0."""

    def names(self, full: bool) -> list[str]:
        levels = np.array(self._factor.levels, dtype=object)
        return [f"{self.label}[{'|'.join(levels[np.equal(self.groups, k)])}]" for k in range(1, max(self.groups) + 1)]

    @property
    def _factor(self) -> Factor:
        factor = self.inputs[0]
        assert isinstance(factor, Factor)
        return factor

    def columns(self, rows: Rows, full: bool) -> Floats:
        groups = np.take(self.groups, self._factor.known_codes(rows))
        return (groups == np.arange(1, max(self.groups) + 1)[:, None]).astype(float)

    def is_sound(self) -> bool:
        numbered = sorted(set(self.groups)) == list(range(len(set(self.groups))))
        return numbered and isinstance(self.inputs[0], Factor) and len(self.groups) == self.width


class LocalRegression(Shape):
    kind: Literal["lo"] = "lo"
    values: list[list[float]]
    """At even steps over the range of the first input, and of any second."""

    def at(self, inputs: Floats, rows: Rows) -> Floats:
        return interpolated(self._values, [own.unit(x) for own, x in zip(self.ranges, inputs, strict=True)])[None]

    @cached_property
    def _values(self) -> Floats:
        return np.array(self.values)

    def is_sound(self) -> bool:
        widths = {len(own) for own in self.values}
        shaped = len(self.values) > 1 and len(widths) == 1 and min(*widths, 2) == len(self.inputs)
        return shaped and len(self.inputs) == len(self.ranges) == self.width


def interpolated(grid: Floats, units: Sequence[Floats]) -> Floats:
    """Straight between the points of the grid, and beyond them."""
    corners = [(0, 1.0)]
    for unit, size, stride in zip(units, grid.shape, (grid.shape[1], 1), strict=False):
        cell = np.clip(np.nan_to_num(unit * (size - 1)), 0, size - 2).astype(np.intp)
        share = unit * (size - 1) - cell
        corners = [
            (at + (cell + side) * stride, weight * (share if side else 1 - share))
            for at, weight in corners
            for side in (0, 1)
        ]
    return np.sum([grid.take(at) * weight for at, weight in corners], axis=0)


class Trees(Shape):
    """A tree, or the mean of a forest. Nodes are in order of depth first, and a left child follows its parent."""

    kind: Literal["trees"] = "trees"
    roots: list[int]
    column: list[int]
    """Among the inputs' columns, of which a factor has one for each level."""

    value: list[float]
    """The highest that goes left; at a leaf, its prediction."""

    right: list[int]
    """The right child, or 0 at a leaf."""

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(np.array(self.column, dtype=np.int32), np.array(self.value), np.array(self.right, dtype=np.int32))

    def at(self, inputs: Floats, rows: Rows) -> Floats:
        nodes, by_row, total = self.nodes, np.ascontiguousarray(inputs.T), np.zeros(rows.count)
        for root in self.roots:
            total += nodes.threshold[nodes.leaves(by_row, root)]
        return total[None] / len(self.roots)

    def is_sound(self) -> bool:
        size, width = len(self.right), self.width
        spans = list(pairwise([*self.roots, size]))
        return (
            size == len(self.column) == len(self.value)
            and 0 < len(self.roots) <= MOST_TREES
            and self.roots[0] == 0
            and all(start < end <= size for start, end in spans)
            and all(0 <= column < width for column in self.column)
            # Each stays within its own nodes, so a row takes no more steps than there are of those.
            and all(k + 1 < self.right[k] < end for start, end in spans for k in range(start, end) if self.right[k])
        )


class Leaves(Trees):
    """One tree, with a column for each leaf but the first."""

    kind: Literal["tr"] = "tr"  # type: ignore[assignment]

    @cached_property
    def rules(self) -> dict[int, str]:
        """By leaf, the way to it."""
        names, ways = [(name, own.kind) for own in self.inputs for name in own.names(True)], {0: list[str]()}
        for node, right in enumerate(self.right):
            if right:
                (name, kind), value, way = names[self.column[node]], self.value[node], ways.pop(node, [])
                sides = (
                    (f"not {name}", name) if kind == "factor" else (f"{name} <= {value:.6g}", f"{name} > {value:.6g}")
                )
                ways[node + 1], ways[right] = ([*way[-_LONGEST_RULE:], side] for side in sides)
        return {leaf: " & ".join(way) for leaf, way in sorted(ways.items())}

    def names(self, full: bool) -> list[str]:
        return [f"{self.label}[{rule}]" for rule in list(self.rules.values())[1:]]

    def at(self, inputs: Floats, rows: Rows) -> Floats:
        leaves = self.nodes.leaves(np.ascontiguousarray(inputs.T))
        return (leaves == np.array(list(self.rules)[1:])[:, None]).astype(float)


class Network(Shape):
    """One hidden layer of tanh units."""

    kind: Literal["nn"] = "nn"
    centres: list[float]
    hidden: list[list[float]]
    """For each unit, its bias and then its weight on each centred column."""

    output: list[float]

    def at(self, inputs: Floats, rows: Rows) -> Floats:
        total = np.zeros(rows.count)
        for (bias, *weights), output in zip(self.hidden, self.output, strict=True):
            # Not BLAS, whose rounding of a row depends on the rows around it.
            terms = (weight * (x - centre) for weight, x, centre in zip(weights, inputs, self.centres, strict=True))
            total += output * np.tanh(sum(terms, bias))
        return total[None]

    def is_sound(self) -> bool:
        widths = {len(own) - 1 for own in self.hidden} | {len(self.centres)}
        return widths == {self.width} and len(self.hidden) == len(self.output) <= MOST_UNITS


Coding = Annotated[
    Linear
    | Factor
    | Polynomial
    | NaturalSpline
    | FractionalPolynomial
    | MergedLevels
    | LocalRegression
    | Trees
    | Leaves
    | Network,
    Field(discriminator="kind"),
]
