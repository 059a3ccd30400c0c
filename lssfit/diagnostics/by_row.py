"""Each row's fitted parameters and residual."""

import numpy as np

from lssfit.diagnostics.residuals import row_residuals
from lssfit.fitting.mixture.parts import label
from lssfit.model.estimator_spec import Robust
from lssfit.model.estimators.robust import Standing
from lssfit.model.fitted import Fitted
from lssfit.numerics.arrays import Floats, Indices


def by_row(fitted: Fitted, after: int = 0, limit: int | None = None) -> tuple[Indices, dict[str, Floats]]:
    """The numbers, in the whole table, of the rows used that come after row `after`; and their columns."""
    numbers = fitted.sample.rows.numbering
    first = int(numbers.searchsorted(after, side="right"))
    rows = slice(first, None if limit is None else first + limit)
    numbers, own = numbers[rows], fitted.distribution.take(rows)
    columns = {
        name: np.broadcast_to(values[:, 0], numbers.shape)
        for name, values in zip(fitted.model.parameter_names, own.parameters, strict=True)
    }
    columns |= {label("posterior", k): own for k, own in enumerate(fitted.posterior[rows].T)}
    if isinstance(fitted.model.spec.estimator, Robust):
        columns["weight"] = Standing.of(fitted.distribution, fitted.sample).weights[rows]
    return numbers, columns | {"residual": row_residuals(fitted, rows)}
