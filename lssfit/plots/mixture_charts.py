"""A mixture's components, and its posterior against the measurement."""

import numpy as np

from lssfit.diagnostics.splits import by_levels
from lssfit.diagnostics.stages import CrossSpec, row_measurements
from lssfit.formula.parser import parse_expression
from lssfit.formula.syntax import label
from lssfit.model.blend import Blend
from lssfit.model.staging import Stages, Staging, measured
from lssfit.numerics.arrays import Floats, Mask
from lssfit.numerics.tails import cdf_of
from lssfit.plots.chart import MOST_POINTS, Chart, Layer, Panel, cloud, layer
from lssfit.plots.response_charts import density_layer, histogram_of, typical_rows
from lssfit.plots.subject import Choices, Subject


def components(subject: Subject, choices: Choices) -> Chart:
    def curves(shown: Mask, grid: Floats) -> list[Layer]:
        blend = subject.fitted.distribution.take(typical_rows(subject, shown))
        assert isinstance(blend, Blend)
        shares = [
            (np.exp(log_weight) * cdf_of(*part.log_tails(grid[None]))).mean(axis=0)
            for part, log_weight in zip(blend.parts, blend.log_weights, strict=True)
        ]
        names = [
            f"{k}: {own.family}, weight {own.weight:.2f}"
            for k, own in enumerate(subject.model.summary.components or (), 1)
        ]
        named = zip(["The mixture", *names], [np.sum(shares, axis=0), *shares], strict=True)
        return [density_layer(subject, grid, cdf, name, series) for series, (name, cdf) in enumerate(named)]

    return histogram_of(subject, choices, curves, f"Components of {subject.response_label}, each times its weight")


def posterior(subject: Subject, choices: Choices, staging: Staging | None = None) -> Chart:
    fitted, count = subject.fitted, len(subject.model.summary.components or ())
    k, rows = staging.position(count) if staging else count - 1, subject.residuals.rows
    x, y = row_measurements(fitted)[rows], fitted.posterior[rows, k]
    name, notes, lines = label(measured(parse_expression(subject.model.response))), [], []
    if staging:
        across = staging.measurement.cutoffs if staging.measurement else []
        ends = [min(x.min(), *across, np.inf), max(x.max(), *across, -np.inf)]
        lines += [layer("line", "model", [cutoff, cutoff], [0, 1], series=1) for cutoff in across]
        lines += [layer("line", "model", ends, [cutoff, cutoff]) for cutoff in staging.posterior.cutoffs]
        given = ((name, staging.measurement), ("the posterior", staging.posterior))
        notes = [f"Stages of {what}: {_described(stages)}." for what, stages in given if stages]

    def clouds(shown: Mask) -> list[Layer]:
        if not (isinstance(staging, CrossSpec) and staging.column is not None):
            return [cloud(x[shown], y[shown])]
        levels, some = (
            by_levels(fitted.sample.rows, staging.column).take(rows),
            np.arange(x.size) % (1 + x.size // MOST_POINTS) == 0,
        )
        members = (shown & some & (levels.codes == code) for code in range(len(levels.labels)))
        return [
            layer("points", "data", x[own], y[own], name=levels.labels[k], series=k + 2)
            for k, own in enumerate(members)
        ]

    panels = [
        Panel(
            title=title,
            x_label=name,
            y_label=f"Posterior of component {k + 1}",
            y_limits=[-0.03, 1.03],
            layers=[*clouds(own), *lines],
        )
        for title, own in subject.panels(choices)
    ]
    if fitted.groups is not None:
        notes.append("The rows of a group share its posterior.")
    return Chart(title=f"Posterior against {name}", notes=notes, panels=panels)


def _described(stages: Stages) -> str:
    later = (f"{name} from {cutoff:g}" for name, cutoff in zip(stages.labels[1:], stages.cutoffs, strict=True))
    return ", ".join([stages.labels[0], *later])
