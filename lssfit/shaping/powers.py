"""fp(): the best few of eight powers (Royston and Altman, 1994)."""

from itertools import combinations_with_replacement

import numpy as np

from lssfit.errors import DataError, quoted
from lssfit.formula.shapes import FractionalPolynomial, fractional_powers
from lssfit.formula.variables import Variable
from lssfit.shaping.working import Inputs, Working

_POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
_DISTINCT = 1e-10  # The least eigenvalue of the columns' correlations.


def fractional_polynomial(variable: Variable, inputs: Inputs, working: Working) -> FractionalPolynomial:
    x, count = inputs.columns[0], int(variable.option("npoly") or 2)
    distinct = np.unique(x)
    shift = 0.0 if distinct[0] > 0 else float(np.median(np.diff(distinct)) - distinct[0])
    columns = working.unexplained(np.vstack([fractional_powers(x + shift, [power] * count) for power in _POWERS]))
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    gram, right = np.nan_to_num(columns @ columns.T), columns @ (working.target * np.sqrt(working.weights))
    sets = list(combinations_with_replacement(_POWERS, count))
    picks = np.array([[_POWERS.index(p) * count + own[:k].count(p) for k, p in enumerate(own)] for own in sets])
    values, vectors = np.linalg.eigh(gram[picks[:, :, None], picks[:, None]])
    gains = ((right[picks][:, None] @ vectors)[:, 0] ** 2 / np.maximum(values, _DISTINCT)).sum(axis=1)
    gains[values[:, 0] <= _DISTINCT] = -1
    if gains.max() < 0 or distinct.size <= count:
        detail = (
            f"The powers of {quoted(variable.label)} cannot be told apart: it has few values, or they are far from 0."
        )
        raise DataError("too_few_values", f"{detail} Lower npoly, or use pb().")
    return FractionalPolynomial(**inputs.fields, df=count, shift=shift, powers=list(sets[gains.argmax()]))
