"""One self-contained page about a model."""

from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from lssfit.diagnostics.findings import diagnostics
from lssfit.errors import DataError
from lssfit.fitting.mixture.parts import WEIGHT, label
from lssfit.model.stored import StoredModel
from lssfit.model.summary import Coefficient, SmoothSummary
from lssfit.plots.catalogue import chart, plots_of
from lssfit.plots.subject import Choices, Subject


def report(subject: Subject) -> str:
    model, found = subject.model, diagnostics(subject.model)
    wanted = [(name, Choices()) for name, plot in plots_of(model).items() if subject.rows or not plot.needs_rows]
    if subject.rows and found.q_statistics and ("worm", Choices()) in wanted:
        wanted.insert(wanted.index(("worm", Choices())) + 1, ("worm", Choices(by=found.q_statistics[0].covariate)))
    figures = []
    for name, choices in wanted:
        try:
            drawn = chart(name, subject, choices)
        except DataError:  # These rows have nothing to show in it.
            continue
        figures.append((drawn.title, drawn.image("svg").decode()))
    return _template().render(model=model, found=found, figures=figures, subject=subject, tables=_tables(model))


def _tables(model: StoredModel) -> Iterator[tuple[str, list[Coefficient], list[SmoothSummary]]]:
    summary = model.summary
    for name, own in summary.coefficients.items():
        if own or summary.smooths.get(name):
            yield (
                model.scale_of(name),
                [each for each in own if each.estimate or not summary.estimator],
                summary.smooths.get(name, []),
            )
    for k, component in enumerate(summary.components or ()):
        for name, own in (component.coefficients | {WEIGHT: component.mixing}).items():
            yield model.scale_of(label(name, k)), own, component.smooths.get(name, [])
        for name, own in component.contrasts.items():
            yield f"{model.scale_of(label(name, k))} − {model.scale_of(label(name, 0))}", own, []


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("lssfit.plots", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"number": _number, "p_value": _p_value}
    return environment.get_template("report.html")


def _number(value: float | None, form: str = ".4g") -> str:
    return "–" if value is None else format(value, f"z{form}").replace("-", "−")


def _p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else _number(value, ".3f")
