"""A formula's columns: which products of codings they are, and what they are called."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import cast

import numpy as np

from lssfit.errors import Plain, SpecError, quoted
from lssfit.formula.codings import Factor, Linear, learn_coding
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.shapes import Coding, Shape
from lssfit.formula.smooths import RandomEffect, Smooth, learn_smooths
from lssfit.formula.splines import PSpline, Spline
from lssfit.formula.syntax import column_names
from lssfit.formula.variables import SHAPED_BY_RESPONSE, SPLINES, Formula, Variable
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
    def sources(self) -> list[Linear | Factor]:
        """The plain variables of all but the groupings of random effects."""
        return [each for own in (*self.splines, *self.codings) for each in own.sources]

    @property
    def splines(self) -> list[Spline]:
        return [own for own in self.smooths if isinstance(own, Spline)]

    @property
    def shapes(self) -> list[Shape]:
        return [own for own in self.codings if isinstance(own, Shape)]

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


# By an adaptive term's label, the form that was chosen for it. Until there is one it is plain, or absent.
Forms = Mapping[str, Shape | PSpline | RandomEffect]


def learn_layout(formula: Formula, rows: Rows, most_columns: int, forms: Forms | None = None) -> Layout:
    variables, forms = formula.variables, forms or {}
    smooths: list[Smooth] = []
    for own in (own for own in variables if own.kind in (*SPLINES, "random")):
        smooths += (
            [form] if isinstance(form := forms.get(own.label), PSpline | RandomEffect) else learn_smooths(own, rows)
        )
    terms = [(":".join(own.label for own in term), term, True) for term in formula.terms if _is_coded(term[0], forms)]
    terms += [(own.label, term, False) for own in variables for term in _implied(own)]
    coded = list(dict.fromkeys(variable for _, term, _ in terms for variable in term))
    codings = [form if isinstance(form := forms.get(own.label), Shape) else learn_coding(own, rows) for own in coded]
    positions = {variable: position for position, variable in enumerate(coded)}
    # A curve brings its own constant, as in R, unless a factor's levels already supply one.
    has_level_means = any(all(variable.kind == "factor" for variable in term) for _, term, _ in terms)
    curved = any(
        own.kind in (*SPLINES, *SHAPED_BY_RESPONSE) and not (own.kind == "pb" and own.inputs) for own in variables
    )
    intercept = formula.intercept or (curved and not has_level_means)

    sizes = [len(coding.names(True)) for coding in codings]
    spanned = {(frozenset[str](), frozenset[str]())} if intercept else set()
    products, width = [], int(intercept)
    for name, term, written in terms:
        if math.prod(sizes[positions[variable]] for variable in term) > most_columns:
            raise _too_wide(name, most_columns)
        for parts in _unspanned_parts(term, spanned, written=written):
            products.append(Product(term=name, parts=[(positions[variable], full) for variable, full in parts]))
            width += math.prod(
                sizes[i] - (isinstance(codings[i], Factor) and not full) for i, full in products[-1].parts
            )
        if width > most_columns:
            raise _too_wide(name, most_columns)
    offsets = [variable.argument.text for variable in variables if variable.kind == "offset"]
    return Layout(
        intercept=intercept, codings=cast(list[Coding], codings), products=products, smooths=smooths, offsets=offsets
    )


def _is_coded(variable: Variable, forms: Forms) -> bool:
    """Whether it has unpenalised columns under its own name."""
    form = forms.get(variable.label)
    if variable.kind in SHAPED_BY_RESPONSE:
        return form is not None
    tied = isinstance(form, PSpline) and form.ties
    return not (variable.inputs or tied or variable.kind in ("random", "offset", "pbc"))


def _implied(variable: Variable) -> list[tuple[Variable, ...]]:
    """What a smooth of several variables leaves unpenalised. It gets those that the formula does not have."""
    if variable.kind in SHAPED_BY_RESPONSE or not variable.inputs:
        return []
    first, second = variable.inputs
    if variable.kind == "random":
        return [(second,)]
    return [*([(first,)] if variable.kind == "te" else []), (second,), (first, second)]


def _unspanned_parts(
    term: tuple[Variable, ...], spanned: set[tuple[frozenset[str], frozenset[str]]], *, written: bool
) -> Iterator[list[tuple[Variable, bool]]]:
    """Codes a term so that it adds exactly what earlier terms lack.

    The term spans one product of contrasts for each subset of its factors. A subset and the same subset with one more
    factor together span that factor in full, which is how `a + a:b` comes to have a slope of b for every level of a.
    """
    factors = [variable for variable in term if variable.kind == "factor"]
    numbers = frozenset(
        v.argument.text if v.kind in ("number", *SPLINES) else v.label for v in term if v.kind != "factor"
    )
    lacking: list[dict[Variable, bool]] = []
    for count in range(len(factors) + 1):
        for subset in itertools.combinations(factors, count):
            key = (numbers, frozenset(factor.argument.text for factor in subset))
            # A term that is written twice keeps its columns, to be refused by name.
            if key not in spanned or (written and count == len(factors)):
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
