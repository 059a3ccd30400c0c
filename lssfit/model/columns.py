"""One parameter's formula on the training rows: its layout, and its blocks for the solver."""

from dataclasses import dataclass

import numpy as np

from lssfit.errors import DataError, listed, quoted
from lssfit.fitting.design import Predictor
from lssfit.fitting.whitening import DependentColumnError, Whitened, whiten
from lssfit.formula.layout import INTERCEPT, Layout, learn_layout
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


def build_columns(formulas: dict[str, Formula], rows: Rows, most_columns: int, built: Built) -> dict[str, Columns]:
    """Parameters with the same formula, or the same smooth, share its arrays."""
    smooths: dict[str, Penalised] = {}
    for parameter, formula in formulas.items():
        if formula in built:
            continue
        layout = learn_layout(formula, rows, most_columns)
        whitened = _whitened(parameter, layout, rows)
        own: list[Penalised] = []
        for smooth in layout.smooths:
            if smooth.label not in smooths:
                smooths[smooth.label] = smooth.penalised(rows)
            _check_is_new(parameter, smooth, smooths[smooth.label], whitened.block, own)
            own.append(smooths[smooth.label])
        constant = not formula.terms
        built[formula] = Columns(layout, whitened, Predictor(whitened.block, own, layout.offset(rows), constant))
    return {parameter: built[formula] for parameter, formula in formulas.items()}


def _whitened(parameter: str, layout: Layout, rows: Rows) -> Whitened:
    if len(layout.columns) > rows.count:
        raise DataError(
            "too_few_rows",
            f"The formula for {parameter} has {len(layout.columns):,} coefficients, more than it has rows to fit to"
            f" ({rows.count:,}). Remove terms, or use random() for a column with many levels.",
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
    if any(other.transform is None and np.array_equal(other.block.first, block.first) for other in earlier):
        raise _redundant(parameter, quoted(smooth.label), "has the same groups as an earlier random effect")
    if block.size <= linear.size:
        rows, overlap = block.first.size, np.zeros((block.size, linear.size))
        add_cross(block, linear, np.ones(rows), 0, overlap, 0, 0)
        if (overlap**2).sum() > (1 - 1e-9) * rows**2:
            raise _redundant(parameter, quoted(smooth.label), "is an exact combination of the fixed terms")


def _redundant(parameter: str, subject: str, fault: str) -> DataError:
    return DataError("redundant_term", f"In the formula for {parameter}, {subject} {fault}. Remove the term.")
