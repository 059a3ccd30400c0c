"""A fit, as text for a terminal."""

from collections.abc import Iterator

from app.cli.terminal import aligned, printable
from lssfit.diagnostics.findings import diagnostics
from lssfit.fitting.mixture.parts import WEIGHT, label
from lssfit.model.stored import StoredModel
from lssfit.model.summary import Coefficient, SmoothSummary
from lssfit.studies.family_search import Ranking

_MOST_RANKED = 10


def fit_text(model: StoredModel) -> str:
    summary = model.summary
    facts = [("Family", model.description), *model.spec.formulas.items()]
    facts += [
        (f"Component {number}", f"{own.family}, weight {own.weight:.3f}")
        for number, own in enumerate(summary.components or (), 1)
    ]
    facts += [
        ("" if k else "Estimator", own) for k, own in enumerate(summary.estimator.lines if summary.estimator else ())
    ]
    facts += [
        ("Rows", f"{summary.n:,} used, {summary.n_dropped:,} left out"),
        ("Fit", f"deviance {summary.deviance:.2f}, df {summary.df:.2f}, AIC {summary.aic:.2f}, BIC {summary.bic:.2f}"),
    ]
    terms = [("Predictor", "Term", "Estimate", "Std. error", "p"), *_terms(model)]
    verdict = diagnostics(model).verdict
    remarks = [verdict.message, *(own.message for own in verdict.findings[1:])]
    remarks += [f"Warning: {own.message}" for own in summary.warnings]
    return "\n\n".join([aligned(facts, 2), aligned(terms, 2), "\n".join(map(printable, remarks))])


def _terms(model: StoredModel) -> Iterator[tuple[str, ...]]:
    summary = model.summary
    for name, own in summary.coefficients.items():
        selected = [each for each in own if each.estimate or not summary.estimator]
        yield from _rows(model.scale_of(name), selected, summary.smooths.get(name, []))
    for k, component in enumerate(summary.components or ()):
        for name, own in (component.coefficients | {WEIGHT: component.mixing}).items():
            yield from _rows(model.scale_of(label(name, k)), own, component.smooths.get(name, []))


def _rows(title: str, coefficients: list[Coefficient], smooths: list[SmoothSummary]) -> list[tuple[str, ...]]:
    rows = [(own.name, f"{own.estimate:z.5g}", _error(own.std_error), _p(own.p_value)) for own in coefficients]
    rows += [(own.name, f"df {own.df:.2f}", "" if own.sd is None else f"sd {own.sd:.3g}", "") for own in smooths]
    return [("" if k else title, *row) for k, row in enumerate(rows)]


def _error(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}"


def _p(value: float | None) -> str:
    return "-" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def ranking_text(found: Ranking) -> str:
    shown, least = found.ranked[:_MOST_RANKED], found.ranked[0].gaic
    rows = [
        (own.name, f"{own.df:.2f}", f"{own.aic:.2f}", f"{own.bic:.2f}", f"{own.gaic - least:z.2f}") for own in shown
    ]
    lines = [aligned([("Family", "df", "AIC", "BIC", "Behind"), *rows], 1)]
    if more := len(found.ranked) - len(shown):
        lines.append(f"and {more} more")
    if found.failures:
        lines.append(f"Left out: {', '.join(f'{name} ({error.code})' for name, error in found.failures.items())}")
    return "\n".join(lines)
