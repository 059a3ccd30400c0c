"""What the diagnostics say, in words. A departure counts only if it is both clear and large enough to matter."""

import math

from scipy import special

from lssfit.diagnostics.q_statistics import QStatistics
from lssfit.diagnostics.remedies import family_remedy, term_remedy
from lssfit.diagnostics.shapes import z_statistics
from lssfit.errors import Notice, Plain, quoted
from lssfit.model.stored import StoredModel

_FEWEST_ROWS = 20
_CLEAR_Z, _CLEAR_P = 3.0, 5e-4
# Each of these moves a centile by about a tenth of an sd. The second is added for each df a row, since a model that
# follows its rows closely, as random effects do, distorts their residuals even if it is right.
_LARGE = {"mean": (0.1, 0.3), "variance": (0.1, 0), "skewness": (0.15, 1), "kurtosis": (0.5, 2), "waves": (0.003, 0.03)}
_LARGE_PATTERN = 0.005


class Verdict(Plain):
    fits: bool | None
    """Null if there are too few rows to tell."""

    message: str
    findings: list[Notice]
    """The departures, in the order in which to mend them."""


def verdict(model: StoredModel, by_covariate: list[QStatistics]) -> Verdict:
    n = round(model.checked.independent)
    if n < _FEWEST_ROWS:
        return Verdict(
            fits=None, message=f"With {_rows(model)}, the residuals cannot show whether the model fits.", findings=[]
        )
    overall = _overall(model)
    patterns = [found for own in by_covariate if (found := _pattern(model, own, shapes_fit=not overall))]
    if findings := [finding for _, finding in sorted(patterns, key=lambda pair: pair[0])] + overall:
        return Verdict(fits=False, message=f"The model does not fit. {findings[0].message}", findings=findings)
    covariates = ", ".join(quoted(own.covariate) for own in by_covariate)
    message = "The residuals show no clear departure from the model"
    message += f", overall or along {covariates}." if covariates else "."
    if n < 200:
        message += f" With {_rows(model)}, only a large one would show."
    return Verdict(fits=True, message=message, findings=[])


def _rows(model: StoredModel) -> str:
    n = round(model.checked.independent)
    return f"{n} rows" if n == model.checked.residuals.n else f"the equivalent of {n} independent rows"


def _overall(model: StoredModel) -> list[Notice]:
    shape, spent = model.checked.residuals, model.summary.df / model.checked.residuals.n
    # Fitting takes between one and two rows' variance for each df, and a scale that is estimated gives it back.
    has_scale, given = any(name.startswith("sigma") for name in model.predictors), shape.variance or 0
    lowest, highest = max(1 - 2 * spent, 0.01), max(1 - spent * (not has_scale), 0.05)
    ratio = given / (expected := min(max(given, lowest), highest))
    sizes = (shape.mean, ratio - 1, shape.skewness or 0, (shape.kurtosis or 3) - 3)
    scores = z_statistics(shape.model_copy(update={"variance": ratio, "n": round(model.checked.independent)}))
    mean, variance, skewness, kurtosis = (
        size if z is not None and abs(z) > _CLEAR_Z and abs(size) > least + spent * more else 0
        for (least, more), size, z in zip(_LARGE.values(), sizes, scores, strict=False)
    )
    faults = {}
    if variance:
        faults["overdispersed" if variance > 0 else "underdispersed"] = (
            f"The response varies {'more' if variance > 0 else 'less'} than this model allows"
            f" (residual variance {given:.2f}, not {expected:.2g})"
        )
    if kurtosis:
        faults["heavy_tails" if kurtosis > 0 else "light_tails"] = (
            f"The residuals have {'heavier' if kurtosis > 0 else 'lighter'} tails than this family allows"
            f" (kurtosis {shape.kurtosis:.2f}, not 3)"
        )
    if skewness:
        side = "right" if skewness > 0 else "left"
        faults["skewed"] = f"The residuals are skewed to the {side} (skewness {shape.skewness:.2f}, not 0)"
    if mean and not faults:
        level = "low" if mean > 0 else "high"
        faults["shifted"] = f"The model is too {level} on the whole (mean residual {shape.mean:.2f}, not 0)"
    if not faults and _is_wavy(model, spent):
        faults["waves"] = (
            "The residuals have the right moments but the worm waves, as it does when the rows come from hidden classes"
            " or the response is coarsely rounded"
        )
    # One family must mend them all, so only the first has a remedy.
    endings = [f"; {family_remedy(model, list(faults))}.", *["."] * len(faults)] if faults else []
    return [Notice(code=code, message=text + end) for (code, text), end in zip(faults.items(), endings, strict=False)]


def _is_wavy(model: StoredModel, spent: float) -> bool:
    """By Royston's (1993) normal approximation to the Shapiro-Francia test."""
    lack, u = 1 - (model.checked.filliben or 1) ** 2, math.log(model.checked.independent)
    centre, spread = -1.2725 + 1.0521 * (math.log(u) - u), 1.0308 - 0.26758 * (math.log(u) + 2 / u)
    least, more = _LARGE["waves"]
    return lack > least + spent * more and (math.log(lack) - centre) / spread > _CLEAR_Z


def _pattern(model: StoredModel, by: QStatistics, *, shapes_fit: bool) -> tuple[int, Notice] | None:
    """The lowest moment that differs between the ranges. What they all share is the family's fault."""
    overall = model.checked.residuals
    noise = (max(overall.variance or 1, 1), max(((overall.kurtosis or 3) - 1) / 2, 1), 1, 1)
    repeats = overall.n / model.checked.independent
    for k, test in enumerate(by.tests[: 4 if shapes_fit else min(len(model.parameter_names), 2)]):
        scored = [(z, own.n) for own in by.ranges if (z := own.z[k]) is not None]
        rows, df = sum(n for _, n in scored), min(test.df, len(scored) - 1)
        if df < 1:
            continue
        between = (test.statistic - sum(z * n**0.5 for z, n in scored) ** 2 / rows) / noise[k]
        if special.chdtrc(df, between / repeats) < _CLEAR_P and between - df > _LARGE_PATTERN * rows:
            aspect = ("level", "spread", "skewness", "weight of the tails")[k]
            message = f"The {aspect} changes with {quoted(by.covariate)} in a way that the model misses"
            remedy = term_remedy(model, by.covariate, k, curved=any(" " in own.label for own in by.ranges))
            return k, Notice(code=f"{test.name}_pattern", message=f"{message}; {remedy}.")
    return None
