"""A formula's columns: which products of codings they are, and what they are called."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lssfit.errors import Plain, SpecError, quoted
from lssfit.formula.codings import Coding, Factor, learn_coding
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.smooths import Smooth, learn_smooth
from lssfit.formula.syntax import column_names
from lssfit.formula.variables import Formula, Variable
from lssfit.numerics.arrays import Floats

INTERCEPT = "(Intercept)"


class Product(Plain):
    """Adjacent columns of one term: every combination of a column from each part."""

    term: str
    parts: list[tuple[int, bool]]
    """A position among the codings, and whether a factor has a column for every level."""


class Layout(Plain):
    intercept: bool
    codings: list[Coding]
    products: list[Product]
    smooths: list[Smooth]
    offsets: list[str]

    @cached_property
    def columns(self) -> list[tuple[str, str]]:
        """The term and the name of each unpenalised column."""
        columns = [(INTERCEPT, INTERCEPT)] if self.intercept else []
        for product in self.products:
            names = [self.codings[position].names(full) for position, full in reversed(product.parts)]
            columns += [(product.term, ":".join(reversed(parts))) for parts in itertools.product(*names)]
        return columns

    @property
    def offset_columns(self) -> set[str]:
        return {name for own in self.offsets for name in column_names(parse_expression(own))}

    def matrix(self, rows: Rows) -> Floats:
        """The unpenalised columns, one to a row of the result."""
        matrix = np.empty((len(self.columns), rows.count))
        filled = int(self.intercept)
        matrix[:filled] = 1
        for product in self.products:
            block = self.product_columns(product, rows)
            matrix[filled : filled + len(block)] = block
            filled += len(block)
        return matrix

    def product_columns(self, product: Product, rows: Rows) -> Floats:
        block, *others = [self.codings[position].columns(rows, full) for position, full in product.parts]
        for other in others:
            block = (other[:, None] * block).reshape(len(other) * len(block), rows.count)
        return block

    def offset(self, rows: Rows) -> Floats | float:
        return sum((rows.numbers(expression) for expression in self.offsets), 0.0)


def learn_layout(formula: Formula, rows: Rows, most_columns: int) -> Layout:
    variables = formula.variables
    coded = [variable for variable in variables if variable.kind not in ("random", "offset")]
    codings = [learn_coding(variable, rows) for variable in coded]
    positions = {variable: position for position, variable in enumerate(coded)}
    terms = [term for term in formula.terms if term[0] in positions]
    # pb() brings its own constant, as in R, unless a factor's levels already supply one.
    has_level_means = any(all(variable.kind == "factor" for variable in term) for term in terms)
    intercept = formula.intercept or (any(variable.kind == "pb" for variable in variables) and not has_level_means)

    sizes = [len(coding.names(True)) for coding in codings]
    spanned = {(frozenset[str](), frozenset[str]())} if intercept else set()
    products, width = [], int(intercept)
    for term in terms:
        name = ":".join(variable.label for variable in term)
        if math.prod(sizes[positions[variable]] for variable in term) > most_columns:
            raise _too_wide(name, most_columns)
        for parts in _unspanned_parts(term, spanned):
            products.append(Product(term=name, parts=[(positions[variable], full) for variable, full in parts]))
            width += math.prod(
                sizes[i] - (isinstance(codings[i], Factor) and not full) for i, full in products[-1].parts
            )
        if width > most_columns:
            raise _too_wide(name, most_columns)
    return Layout(
        intercept=intercept,
        codings=codings,
        products=products,
        smooths=[learn_smooth(variable, rows) for variable in variables if variable.kind in ("pb", "random")],
        offsets=[variable.argument.text for variable in variables if variable.kind == "offset"],
    )


def _unspanned_parts(
    term: tuple[Variable, ...], spanned: set[tuple[frozenset[str], frozenset[str]]]
) -> Iterator[list[tuple[Variable, bool]]]:
    """Codes a term so that it adds exactly what earlier terms lack.

    The term spans one product of contrasts for each subset of its factors. A subset and the same subset with one more
    factor together span that factor in full, which is how `a + a:b` comes to have a slope of b for every level of a.
    """
    factors = [variable for variable in term if variable.kind == "factor"]
    numbers = frozenset(v.argument.text if v.kind == "pb" else v.label for v in term if v.kind != "factor")
    lacking: list[dict[Variable, bool]] = []
    for count in range(len(factors) + 1):
        for subset in itertools.combinations(factors, count):
            key = (numbers, frozenset(factor.argument.text for factor in subset))
            if key not in spanned or count == len(factors):  # A repeated term keeps its columns, to be refused by name.
                spanned.add(key)
                lacking.append(dict.fromkeys(subset, False))
    for factor in factors:
        for larger in [parts for parts in lacking if factor in parts]:
            smaller = {other: full for other, full in larger.items() if other != factor}
            if smaller in lacking:
                lacking.remove(smaller)
                larger[factor] = True
    for parts in lacking:
        yield [(v, parts.get(v, False)) for v in term if v in parts or v.kind != "factor"]


def _too_wide(term: str, most_columns: int) -> SpecError:
    return SpecError(
        "formula_too_large",
        f"With {quoted(term)} the formula needs more than {most_columns:,} columns, the limit."
        " For a column with many levels, use random().",
    )
