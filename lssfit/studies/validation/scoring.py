"""From the candidates' forecasts to their metrics, on the rows that all of them could score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lssfit.errors import DataError, LssfitError
from lssfit.formula.rows import Rows
from lssfit.formula.syntax import Name
from lssfit.model.plan import Plan
from lssfit.numerics.arrays import Floats, Mask
from lssfit.studies.validation.folds import Fold
from lssfit.studies.validation.forecasts import Forecast
from lssfit.studies.validation.spec import CandidateResult, FoldResult, Metrics


@dataclass(frozen=True)
class Scored:
    fold: Fold
    made: Sequence[Forecast | LssfitError]  # by each candidate
    rows: Mask
    y: Floats
    weights: Floats
    errors: list[DataError]  # of the other rows

    @classmethod
    def of(cls, plan: Plan, fold: Fold, test: Rows, made: Sequence[Forecast | LssfitError]) -> Scored:
        good = [own for own in made if isinstance(own, Forecast)]
        has_points = any(np.isfinite(own.values[:, 0]).any() for own in good)
        y = test.numbers(plan.response.node.text) if has_points else np.zeros(test.count)
        weights = np.ones(test.count) if plan.spec.weights is None else test.numbers(Name(plan.spec.weights).text)
        errors = {row: error for own in good for row, error in own.unscored.items()} | test.errors
        rows = np.ones(test.count, dtype=bool)
        rows[list(errors)] = False
        return cls(fold, made, rows, y[rows], weights[rows], list(errors.values()))


def result_of(name: str, k: int, by_fold: Sequence[Scored], repeats: int) -> CandidateResult:
    folds, parts = [], []
    for own in by_fold:
        place = {"repeat": own.fold.repeat, "fold": own.fold.name, "n": own.y.size}
        if isinstance(made := own.made[k], LssfitError):
            folds.append(FoldResult.model_validate(place | {"failure": made.code}))
        else:
            parts.append((made.values[own.rows], own.y, own.weights))
            folds.append(FoldResult.model_validate(place | {"tuning": made.tuning} | _metrics(*parts[-1])))
    means, sds, whole = {}, {}, len(parts) == len(folds)
    for metric in Metrics.model_fields:
        values = [getattr(own, metric) for own in folds if own.n]
        if metric == "r2" and whole:  # A fold whose responses are all alike has none.
            values = [own for own in values if own is not None]
        if values and None not in values:
            means[metric] = sum(values) / (repeats if metric == "deviance" else len(values))
            sds[metric] = float(np.std(values, ddof=1)) if len(values) > 1 else None
    pooled = (
        _metrics(*map(np.concatenate, zip(*parts, strict=True))) | {"deviance": means.get("deviance")} if whole else {}
    )
    return CandidateResult(name=name, sd=Metrics(**sds), pooled=Metrics(**pooled), folds=folds, **means)


def _metrics(values: Floats, y: Floats, weights: Floats) -> dict[str, float | None]:
    point, log_score, crps, covered = values.T
    shares, errors = weights / weights.sum(), y - point
    found = {
        "rmse": np.sqrt(shares @ errors**2),
        "mae": shares @ np.abs(errors),
        "r2": 1 - shares @ errors**2 / (shares @ (y - shares @ y) ** 2) if y.size and np.ptp(y) else np.nan,
        "log_score": shares @ log_score,
        "deviance": 2 * weights @ log_score,
        "crps": shares @ crps,
        "coverage": shares @ covered,
    }
    return {name: float(value) if y.size and np.isfinite(value) else None for name, value in found.items()}
