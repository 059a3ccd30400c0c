"""The variance of the response against its mean, over groups of rows."""

import numpy as np

from lssfit.diagnostics.splits import Split, by_levels, by_ranges
from lssfit.errors import DataError, quoted
from lssfit.formula.smooths import RandomEffect
from lssfit.plots.chart import Chart, Panel, cloud, layer
from lssfit.plots.smoothing import loess
from lssfit.plots.subject import Choices, Subject
from lssfit.tables.table import Numeric

_FEWEST_GROUPS = 2
_GROUPS_FOR_CURVES = 8
_ROWS_IN_A_RANGE, _MOST_RANGES = 15, 40


def mean_variance(subject: Subject, choices: Choices) -> Chart:
    return _spread(subject, choices, logged=False)


def mean_log_variance(subject: Subject, choices: Choices) -> Chart:
    return _spread(subject, choices, logged=True)


def _spread(subject: Subject, choices: Choices, *, logged: bool) -> Chart:
    groups = _groups(subject, choices)
    codes, y = groups.codes[groups.codes >= 0], subject.responses[groups.codes >= 0]
    counts = np.bincount(codes)
    means = np.bincount(codes, y) / counts
    variances = np.bincount(codes, (y - means[codes]) ** 2) / (counts - 1)
    kept = (counts > 1) & ((variances > 0) | (not logged))
    if np.count_nonzero(kept) < _FEWEST_GROUPS:
        detail = f"Fewer than two groups of {quoted(groups.column)} have a variance. Choose another column as `by`."
        raise DataError("too_few_groups", detail)
    x, spread = means[kept], np.log(variances[kept]) if logged else variances[kept]
    layers = [cloud(x, spread)]
    if np.unique(x).size >= _GROUPS_FOR_CURVES:
        grid = np.linspace(x.min(), x.max(), 60)
        layers.append(layer("line", "model", grid, loess(x, spread, grid), name="Loess"))
        layers.append(
            layer("line", "model", grid, np.polynomial.Polynomial.fit(x, spread, 2)(grid), name="Quadratic", series=1)
        )
    name, measure = subject.response_label, "Log variance" if logged else "Variance"
    panel = Panel(x_label=f"Mean of {name}", y_label=f"{measure} of {name}", layers=layers)
    notes = [f"One point for each of {x.size:,} groups, by {groups.column}.", *subject.response_notes]
    return Chart(title=f"{measure} against mean", notes=notes, panels=[panel])


def _groups(subject: Subject, choices: Choices) -> Split:
    """A numeric column counts as labels if the model groups by it, or if its whole numbers repeat."""
    fitted, rows = subject.fitted, subject.residuals.rows
    layouts = [own.layout for own in subject.model.predictors.values()]
    groupings = [own.columns_used[0] for layout in layouts for own in layout.smooths if isinstance(own, RandomEffect)]
    groupings += [mixture.group] if (mixture := subject.model.spec.mixture) and mixture.group is not None else []
    ranges = choices.ranges or int(np.clip(subject.residuals.values.size // _ROWS_IN_A_RANGE, 2, _MOST_RANGES))
    by = choices.by or next(iter(groupings), None)
    if by is None:
        return by_ranges("ranges of fitted mu", subject.locations, ranges)
    subject.require(by)
    if isinstance(column := fitted.sample.rows.table.columns[by], Numeric) and by not in groupings:
        known = column.values[~column.missing]
        if choices.ranges or (known != np.floor(known)).any() or np.unique(known).size > known.size / 2:
            return by_ranges(f"ranges of {by}", column.values, ranges).take(rows)
    return by_levels(fitted.sample.rows, by).take(rows)
