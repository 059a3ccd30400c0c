"""One parameter's formula on the training rows: its layout, and its blocks for the solver."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lssfit.errors import DataError, listed, quoted
from lssfit.fitting.design import Predictor
from lssfit.fitting.whitening import DependentColumnError, Whitened, whiten
from lssfit.formula.layout import INTERCEPT, Forms, Layout, learn_layout
from lssfit.formula.rows import Rows
from lssfit.formula.smooths import Smooth
from lssfit.formula.variables import Formula
from lssfit.numerics.blocks import Dense, Penalised, add_cross


@dataclass(frozen=True)
class Columns:
    layout: Layout
    whitened: Whitened
    predictor: Predictor


Built = dict[Formula, Columns]


def build_columns(
    formulas: dict[str, Formula], rows: Rows, most_columns: int, built: Built, forms: Mapping[str, Forms] | None = None
) -> dict[str, Columns]:
    """Parameters with the same formula, or the same smooth, share its arrays. `forms` are by parameter."""
    smooths: list[tuple[Smooth, Penalised]] = []
    columns = {}
    for parameter, formula in formulas.items():
        if formula in built and not (forms and forms[parameter]):
            columns[parameter] = built[formula]
            continue
        layout = learn_layout(formula, rows, most_columns, forms[parameter] if forms else None)
        whitened = _whitened(parameter, layout, rows)
        own: list[Penalised] = []
        for smooth in layout.smooths:
            penalised = next((made for other, made in smooths if other == smooth), None) or smooth.penalised(rows)
            _check_is_new(parameter, smooth, penalised, whitened.block, own)
            smooths.append((smooth, penalised))
            own.append(penalised)
        constant = layout.intercept and len(layout.columns) == 1 and not (own or layout.offsets)
        columns[parameter] = Columns(layout, whitened, Predictor(whitened.block, own, layout.offset(rows), constant))
        if not (forms and forms[parameter]):
            built[formula] = columns[parameter]
    return columns


def _whitened(parameter: str, layout: Layout, rows: Rows) -> Whitened:
    if len(layout.columns) > rows.count:
        raise DataError(
            "too_few_rows",
            f"The formula for {parameter} has {len(layout.columns):,} coefficients, more than it has rows to fit to"
            f" ({rows.count:,}). Use fewer terms, random() for a column with many levels, or the lasso.",
        )
    try:
        return whiten(layout.matrix(rows), intercept=layout.intercept)
    except DependentColumnError as dependence:
        term, column = layout.columns[dependence.index]
        subject = quoted(term) if term == column else f"{quoted(column)}, of the term {quoted(term)},"
        partners = dict.fromkeys(layout.columns[index][0] for index in dependence.partners)
        others = [quoted(partner) for partner in partners if partner != INTERCEPT]
        fault = f"is an exact combination of {listed(others)}" if others else "has the same value in every row used"
        raise _redundant(parameter, subject, fault) from None


def _check_is_new(
    parameter: str, smooth: Smooth, penalised: Penalised, linear: Dense, earlier: list[Penalised]
) -> None:
    """A repeated pb() shows in its straight line. A random effect has no unpenalised part, so it is checked here."""
    block = penalised.block
    if penalised.transform is not None:
        return
    effects = (other.block for other in earlier if other.transform is None)
    if any(np.array_equal(own.first, block.first) and np.array_equal(own.values, block.values) for own in effects):
        raise _redundant(parameter, quoted(smooth.label), "has the same groups as an earlier random effect")
    if block.size <= linear.size:
        rows, overlap = block.first.size, np.zeros((block.size, linear.size))
        add_cross(block, linear, np.ones(rows), 0, overlap, 0, 0)
        if (overlap**2).sum() > (1 - 1e-9) * rows * penalised.mass.sum():
            raise _redundant(parameter, quoted(smooth.label), "is an exact combination of the fixed terms")


def _redundant(parameter: str, subject: str, fault: str) -> DataError:
    return DataError("redundant_term", f"In the formula for {parameter}, {subject} {fault}. Remove the term.")
