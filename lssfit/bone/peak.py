"""From a table of densities to a reference for each group."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import special

from lssfit.bone.by_age import MOST_DEGREE, Curves, polynomial_curves, smooth_curves
from lssfit.bone.gumbel import fit_gumbel
from lssfit.bone.reference import Classes, Curve, Group, Peak, PeakIntervals, PeakSpec, StoredReference
from lssfit.bone.t_scores import CATEGORIES, categories, check_densities
from lssfit.diagnostics.splits import glance
from lssfit.errors import DataError, LssfitError, Notice, quoted
from lssfit.formula.rows import TrainingRows
from lssfit.formula.syntax import Name
from lssfit.formula.variables import check_columns
from lssfit.model.sample import check_numeric, complete_rows
from lssfit.model.subsets import described, subsets
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.threads import one_blas_thread
from lssfit.progress import Report, unreported
from lssfit.tables.table import ColumnType, Table
from lssfit.version import VERSION

_MOST_GROUPS = 200
_FEWEST, _FEWEST_BY_AGE, _SMALL = 3, 20, 30
_YOUNG_ADULT_YEARS = 30
_DOUBTFUL_SHARE = 0.1
_CURVE_STEP = 10
_LEAST_SD = 1e-9  # of the peak

Divided = list[tuple[dict[str, str], Indices | slice]]


def check_spec(spec: PeakSpec, types: Mapping[str, ColumnType]) -> None:
    for name in spec.columns:
        check_columns(Name(name), types)


@np.errstate(all="ignore")
def divided(spec: PeakSpec, table: Table) -> tuple[TrainingRows, Divided, list[Notice]]:
    """The usable rows, and each group's. Raises for whatever can be seen without estimating."""
    for name in spec.columns[: 1 + (spec.age is not None)]:
        check_numeric(name, table.columns[name])
    rows, warnings = complete_rows(table, spec.columns)
    groups, values, typical = (
        subsets(rows, spec.by, _MOST_GROUPS),
        rows.numbers(Name(spec.column).text),
        np.empty(rows.count),
    )
    for _, own in groups:
        typical[own] = np.median(glance(values[own]))
    check_densities(rows, spec.column, typical)
    for by, own in groups:
        _check_spread(spec, values[own], described(by), _FEWEST)
        if spec.age is not None and spec.method in ("polynomial", "smooth"):
            _check_ages(rows, spec.age, own)
    return rows, groups, warnings


def _check_ages(rows: TrainingRows, name: str, group: Indices | slice) -> None:
    """A curve is free to soar in the gap before a miscoded age, and its peak would be there."""
    ages, far = rows.numbers(Name(name).text), np.zeros(rows.count, dtype=bool)
    low, high = np.quantile(glance(own := ages[group]), [0.1, 0.9])
    oldest = np.append(high, np.sort(own[own > high]))
    beyond_gaps = oldest[1:][np.diff(oldest) > (high - low or np.inf)]
    far[group] = (own < 0) | (own >= beyond_gaps.min(initial=np.inf))
    advice = "Correct it or leave it out, since it would bend the curve."
    rows.reject(
        far,
        "isolated_age",
        lambda row: f"has {ages[row]:.10g} for {quoted(name)}, where most are from {low:.4g} to {high:.4g}. {advice}",
    )


def _check_spread(spec: PeakSpec, values: Floats, where: str, fewest: int) -> None:
    name = quoted(spec.column)
    if values.size < fewest:
        raise DataError("too_few_rows", f"{name} has {values.size} values{where}, and this needs {fewest} at least.")
    if not np.ptp(values):
        raise DataError(
            "no_spread", f"{name} is {values[0]:.10g} in every row{where}, so it has no sd to score against."
        )


@np.errstate(all="ignore")
def estimate_peaks(spec: PeakSpec, table: Table, report: Report = unreported) -> StoredReference:
    rows, groups, warnings = divided(spec, table)
    values, found = rows.numbers(Name(spec.column).text), []
    ages = None if spec.age is None else rows.numbers(Name(spec.age).text)
    for done, (by, own) in enumerate(groups):
        with one_blas_thread():
            found.append(_group(spec, by, values[own], None if ages is None else ages[own], warnings))
        report((done + 1) / len(groups))
    return StoredReference(
        engine_version=VERSION,
        spec=spec,
        n=rows.count,
        n_dropped=table.rows - rows.count,
        groups=found,
        warnings=warnings,
    )


def _group(spec: PeakSpec, by: dict[str, str], values: Floats, ages: Floats | None, warnings: list[Notice]) -> Group:
    """Its random numbers are its own, so it has the same answer alone as among other groups."""
    where, rng, count, curve = described(by), np.random.default_rng(spec.seed), values.size, None
    gumbel = fit_gumbel(values, spec, rng)
    if spec.method == "gumbel":
        if not gumbel.sd:
            raise DataError(
                "no_spread", f"The maxima of {quoted(spec.column)}{where} are all the same, so they have no sd."
            )
        peak = Peak(method="gumbel", mean=gumbel.mean, sd=gumbel.sd)
    elif spec.method == "young_adult":
        if spec.age_range and ages is not None:
            young = (ages >= spec.age_range[0]) & (ages <= spec.age_range[1])
            values, ages = values[young], ages[young]
            _check_spread(spec, values, f"{where} within `age_range`", _FEWEST)
        peak = _young_adult(values, spec.level)
    else:
        assert ages is not None
        curves = _curves(spec, ages, values, where, rng)
        peak, shown = _peak(spec, curves, where, warnings), slice(None, None, _CURVE_STEP)
        _check_is_supported(spec, peak, values, where)
        curve = Curve(
            age=curves.ages[shown].tolist(), mean=curves.means[0, shown].tolist(), sd=curves.sds[0, shown].tolist()
        )
    shares = np.bincount(categories((values - peak.mean) / peak.sd), minlength=len(CATEGORIES)) / values.size
    classes = Classes(**dict(zip(CATEGORIES, shares.tolist(), strict=True)))
    warnings += _doubts(spec, values.size, ages, classes, where)
    return Group(by=by, n=count, gumbel=gumbel, reference=peak, classes=classes, curve=curve)


def _young_adult(values: Floats, level: float) -> Peak:
    mean, sd, df, ends = values.mean(), values.std(ddof=1), values.size - 1, np.array([1 - level, 1 + level]) / 2
    means, sds = mean + special.stdtrit(df, ends) * sd / values.size**0.5, sd * np.sqrt(df / special.chdtri(df, ends))
    return Peak(method="young_adult", mean=mean, sd=sd, intervals=PeakIntervals(mean=means.tolist(), sd=sds.tolist()))


def _curves(spec: PeakSpec, ages: Floats, values: Floats, where: str, rng: np.random.Generator) -> Curves:
    _check_spread(spec, values, where, _FEWEST_BY_AGE)
    if np.unique(glance(ages)).size <= MOST_DEGREE:
        detail = (
            f"{quoted(str(spec.age))} has fewer than {MOST_DEGREE + 1} different values{where}, too few for a curve."
        )
        raise DataError("too_few_values", f'{detail} Use "reference": "young_adult".')
    try:
        return (polynomial_curves if spec.method == "polynomial" else smooth_curves)(ages, values, rng)
    except LssfitError as error:
        raise error.prefixed(f"The curve of {quoted(spec.column)}{where} cannot be fitted.") from None


def _peak(spec: PeakSpec, curves: Curves, where: str, warnings: list[Notice]) -> Peak:
    ages, each = curves.ages, np.arange(len(curves.means))
    top = curves.means.argmax(axis=1)
    inside = (top > 0) & (top < ages.size - 1)
    if not inside[0]:
        shape = "is level" if curves.degree == 0 else f"is highest at the {'oldest' if top[0] else 'youngest'}"
        detail = (
            f"{quoted(spec.column)}{where} has no peak inside the observed ages, {ages[0]:.4g} to {ages[-1]:.4g}:"
            f' its curve {shape}. Add people of other ages, or use "reference": "young_adult" with an `age_range`.'
        )
        raise DataError("no_peak", detail)
    if (share := 1 - inside[1:].mean()) > _DOUBTFUL_SHARE:
        message = f"The peak{where} is doubtful: {share:.0%} of the resamples have none inside the observed ages."
        warnings.append(Notice(code="doubtful_peak", message=message))
    before, height, after = curves.means[0, top[0] - 1 : top[0] + 2]
    shift = (before - after) / (2 * (before - 2 * height + after))  # to the top of the parabola through them
    found = {"mean": curves.means[each, top], "sd": curves.sds[each, top], "peak_age": ages[top]}
    ends = {
        name: np.quantile(own[1:], [(1 - spec.level) / 2, (1 + spec.level) / 2]).tolist() for name, own in found.items()
    }
    return Peak(
        method=spec.method,
        mean=height - (before - after) * shift / 4,
        sd=found["sd"][0],
        peak_age=ages[top[0]] + shift * (ages[1] - ages[0]),
        degree=curves.degree,
        intervals=PeakIntervals(**ends),
    )


def _check_is_supported(spec: PeakSpec, peak: Peak, values: Floats, where: str) -> None:
    name = f"{quoted(spec.column)}{where}"
    if peak.sd < _LEAST_SD * peak.mean:
        raise DataError("no_spread", f"{name} lies exactly on a curve of age, so it has no sd to score against.")
    if peak.mean > values.max() + peak.sd:
        detail = (
            f"The curve of {name} peaks at {peak.mean:.4g}, above every value, near the age of {peak.peak_age:.4g}."
        )
        raise DataError("no_peak", f"{detail} Add people of that age, or look for miscoded ages.")


def _doubts(spec: PeakSpec, count: int, ages: Floats | None, classes: Classes, where: str) -> Iterator[Notice]:
    if spec.method == "gumbel":
        message = (
            f"These T-scores are against the sample's maximum, so {classes.osteoporosis:.0%} of the sample{where}"
            " counts as osteoporotic. They are not the T-scores that the three classes were defined for."
        )
        yield Notice(code="reference_is_a_maximum", message=message)
    elif spec.maxima:
        message = "The column holds maxima, whose mean and sd are not those of people. Do not use it for T-scores."
        yield Notice(code="reference_is_a_maximum", message=message)
    elif count < _SMALL:
        yield Notice(
            code="small_reference", message=f"The reference{where} rests on {count} values. See its `intervals`."
        )
    if spec.method == "young_adult" and ages is not None and not spec.age_range and np.ptp(ages) > _YOUNG_ADULT_YEARS:
        message = f"The young adults{where} are aged {ages.min():.4g} to {ages.max():.4g}. Set `age_range`."
        yield Notice(code="wide_age_range", message=message)
