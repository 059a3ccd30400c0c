"""New responses from a fitted model, for a parametric bootstrap."""

from dataclasses import replace

import numpy as np

from lssfit.errors import SpecError
from lssfit.formula.rows import TrainingRows
from lssfit.model.blend import Blend
from lssfit.model.fitted import Fitted
from lssfit.model.member import uniform_draws
from lssfit.model.sample import Sample
from lssfit.model.spec import Options
from lssfit.numerics.arrays import Floats
from lssfit.tables.table import Numeric

_TOLERANCE = 1e-3  # of deviance


def check_can_redraw(spec: Options) -> None:
    if spec.censoring or spec.weights is not None:
        detail = "`bootstrap` draws new responses, and the model does not say how they would be censored or weighted."
        raise SpecError("unsupported", f"{detail} Set it to 0.")


@np.errstate(all="ignore")
def redrawn(fitted: Fitted, seed: list[int]) -> Floats:
    """For the same covariates and random effects, and rounded as the others were."""
    law, count, first = fitted.distribution, fitted.sample.rows.count, fitted.sample.recorded[0]
    choosing, placing = uniform_draws(2 * count, seed).reshape(2, count, 1)
    parts, chosen, y = [law], np.zeros(count, dtype=np.intp), np.empty(count)
    if isinstance(law, Blend):
        reached = np.exp(np.hstack(np.broadcast_arrays(*law.log_weights))).cumsum(axis=1)[:, :-1]
        parts, chosen = (
            [*law.parts],
            (choosing[slice(None) if fitted.groups is None else fitted.groups] > reached).sum(axis=1),
        )
    for k in np.unique(chosen).tolist():
        own = np.flatnonzero(chosen == k)
        y[own] = parts[k].take(own).quantile(placing[own])[:, 0]
    step = fitted.model.spec.resolution
    return first + np.rint((y - first) / step) * step if step else y


@np.errstate(all="ignore")
def with_responses(sample: Sample, y: Floats) -> Sample:
    rows, response = TrainingRows(sample.rows.table), replace(sample.response, classes=None)
    rows.assume(response.node.text, Numeric(y))
    recorded, observed = response.observe(rows)
    return replace(sample, recorded=recorded, observed=observed)


def bootstrap_p_value(statistic: float, resampled: Floats) -> float | None:
    """NaN stands for a sample that could not be fitted, which is not counted."""
    known = resampled[~np.isnan(resampled)]
    return (1 + int((known >= statistic - _TOLERANCE).sum())) / (1 + known.size) if known.size else None
