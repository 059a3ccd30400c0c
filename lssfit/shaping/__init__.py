"""Chooses the form of an adaptive term, by weighted least squares on a predictor's working response."""

from lssfit.formula.rows import Rows
from lssfit.formula.shapes import Shape
from lssfit.formula.variables import Variable
from lssfit.shaping.local import local_regression
from lssfit.shaping.merging import merged_levels
from lssfit.shaping.network import network
from lssfit.shaping.powers import fractional_polynomial
from lssfit.shaping.trees import pruned_tree
from lssfit.shaping.working import Inputs, Working

_LEARNERS = {
    "fp": fractional_polynomial,
    "lo": local_regression,
    "pcat": merged_levels,
    "tr": pruned_tree,
    "nn": network,
}


def learn_shape(variable: Variable, rows: Rows, working: Working) -> Shape | None:
    """None if the term is of no use."""
    return _LEARNERS[variable.kind](variable, Inputs.of(variable.label, variable.inputs, rows), working)
