"""The charts that a model has, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lssfit.fitting.mixture.parts import unlabelled
from lssfit.model.stored import StoredModel
from lssfit.plots import centile_chart, mixture_charts, residual_charts, response_charts, spread_charts, term_charts
from lssfit.plots.chart import Chart, check_plot
from lssfit.plots.subject import Choices, Subject


@dataclass(frozen=True)
class Plot:
    description: str
    make: Callable[[Subject, Choices], Chart]
    needs_rows: bool = True
    uses_rows: bool = True  # if they are at hand
    splits_rows: bool = True  # by `by`


def plots_of(model: StoredModel) -> dict[str, Plot]:
    plots = {}
    if centile_chart.axes_of(model):
        plots["centiles"] = Plot(
            "Centile curves over the rows", centile_chart.centiles, needs_rows=False, splits_rows=False
        )
    too_few = not model.checked.stretches
    plots |= {
        "worm": Plot("The detrended Q-Q plot of the residuals", residual_charts.worm, needs_rows=too_few),
        "qq": Plot("The residuals against a normal sample", residual_charts.qq, needs_rows=too_few),
        "residuals": Plot("The residuals against the fitted mu", residual_charts.residuals),
        "residual-density": Plot("The residuals' density, and the normal", residual_charts.residual_density),
        "histogram": Plot("The response's histogram and kernel density, and the fit", response_charts.histogram),
        "ecdf": Plot("The response's empirical cdf, and the fit", response_charts.ecdf),
    }
    if model.spec.mixture:
        plots["components"] = Plot("Each component's density, over the histogram", mixture_charts.components)
        plots["posterior"] = Plot("The last component's posterior against the response", mixture_charts.posterior)
    with_terms = [
        key for key, own in model.predictors.items() if own.terms_in_use or any(each.sd for each in own.smooths)
    ]
    for name in dict.fromkeys(unlabelled(key)[0] for key in with_terms):
        make = partial(term_charts.terms, name)
        plots[f"terms-{name}"] = Plot(
            f"The effect of each term on {name}", make, needs_rows=False, uses_rows=False, splits_rows=False
        )
    if not model.is_multinomial:
        plots["mean-variance"] = Plot("The variance against the mean, by group", spread_charts.mean_variance)
        plots["mean-log-variance"] = Plot("The same with the log of the variance", spread_charts.mean_log_variance)
    return plots


def chart(name: str, subject: Subject, choices: Choices) -> Chart:
    check_plot(name, plots := plots_of(subject.model))
    with np.errstate(all="ignore"):
        return plots[name].make(subject, choices)
