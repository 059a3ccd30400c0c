"""What the diagnostics say, in words. A departure counts only if it is both clear and large enough to matter."""

import math
from collections.abc import Iterator

from scipy import special

from lssfit.diagnostics.q_statistics import QStatistics
from lssfit.diagnostics.shapes import z_statistics
from lssfit.errors import Notice, Plain, quoted
from lssfit.families import find_family
from lssfit.formula.syntax import Name
from lssfit.model.stored import StoredModel

_FEWEST_ROWS = 20
_CLEAR_Z, _CLEAR_P = 3.0, 5e-4
# Each of these moves a centile by about a tenth of an sd or more.
_MATERIAL = {"mean": 0.1, "variance": 0.1, "skewness": 0.15, "kurtosis": 0.5, "waves": 0.003, "pattern": 0.005}

# Families to try, for each kind of support: for heavy tails, light tails, and skewness.
_ADVICE = {
    "real": (("TF", "ST3", "JSU"), ("PE", "SEP3", "SHASHo"), ("SHASHo", "ST3", "JSU")),
    "positive": (("BCTo", "GB2"), ("BCPEo",), ("BCTo", "BCPEo", "GG")),
    "unit": (("GB1", "LOGITNO"), ("GB1", "SIMPLEX"), ("GB1", "LOGITNO")),
    "counts": (("NBI", "SICHEL"), ("DPO", "ZANBI"), ("SICHEL", "ZINBI")),
    "trials": (("BB", "ZIBB"), ("DBI", "ZABB"), ("BB", "ZIBB")),
}


class Verdict(Plain):
    fits: bool | None
    """Null if there are too few rows to tell."""

    message: str
    findings: list[Notice]
    """The departures, in the order in which to mend them."""


def verdict(model: StoredModel, by_covariate: list[QStatistics]) -> Verdict:
    n = model.checked.residuals.n
    if n < _FEWEST_ROWS:
        return Verdict(
            fits=None, message=f"With {n} rows the residuals cannot show whether the model fits.", findings=[]
        )
    overall = list(_overall(model))
    patterns = [found for own in by_covariate if (found := _pattern(model, own, shapes_fit=not overall))]
    if findings := [finding for _, finding in sorted(patterns, key=lambda pair: pair[0])] + overall:
        return Verdict(fits=False, message=f"The model does not fit. {findings[0].message}", findings=findings)
    covariates = ", ".join(quoted(own.covariate) for own in by_covariate)
    message = "The residuals show no clear departure from the model"
    message += f", overall or along {covariates}." if covariates else "."
    if n < 200:
        message += f" With {n} rows, only a large one would show."
    return Verdict(fits=True, message=message, findings=[])


def _overall(model: StoredModel) -> Iterator[Notice]:
    shape, filliben = model.checked.residuals, model.checked.filliben
    sizes = (shape.mean, (shape.variance or 0) - 1, shape.skewness or 0, (shape.kurtosis or 3) - 3)
    mean, variance, skewness, kurtosis = (
        size if z is not None and abs(z) > _CLEAR_Z and abs(size) > _MATERIAL[name] else 0
        for name, size, z in zip(_MATERIAL, sizes, z_statistics(shape), strict=False)
    )
    if variance:
        spread = f"The response varies {'more' if variance > 0 else 'less'} than this model allows"
        message = f"{spread} (residual variance {shape.variance:.2f}, not 1); {_advice(model, int(variance < 0))}."
        yield Notice(code="overdispersed" if variance > 0 else "underdispersed", message=message)
    if kurtosis:
        tails = f"The residuals have {'heavier' if kurtosis > 0 else 'lighter'} tails than this family allows"
        message = f"{tails} (kurtosis {shape.kurtosis:.2f}, not 3); {_advice(model, int(kurtosis < 0))}."
        message += " Check the most extreme rows for errors too." if kurtosis > 0 else ""
        yield Notice(code="heavy_tails" if kurtosis > 0 else "light_tails", message=message)
    if skewness:
        side = f"The residuals are skewed to the {'right' if skewness > 0 else 'left'}"
        yield Notice(code="skewed", message=f"{side} (skewness {shape.skewness:.2f}, not 0); {_advice(model, 2)}.")
    if mean:
        level = f"The model is too {'low' if mean > 0 else 'high'} on the whole (mean residual {shape.mean:.2f}, not 0)"
        yield Notice(code="shifted", message=f"{level}; give mu an intercept, or try another family.")
    if not (skewness or kurtosis) and filliben and _is_wavy(filliben, shape.n):
        message = (
            "The residuals have the right moments but the worm waves, as it does when the rows come from hidden classes"
            " or the response is coarsely rounded; try a mixture, a covariate that is missing, or `resolution`."
        )
        yield Notice(code="waves", message=message)


def _is_wavy(filliben: float, n: int) -> bool:
    """By Royston's (1993) normal approximation to the Shapiro-Francia test."""
    lack, u = 1 - filliben**2, math.log(n)
    centre, spread = -1.2725 + 1.0521 * (math.log(u) - u), 1.0308 - 0.26758 * (math.log(u) + 2 / u)
    return lack > _MATERIAL["waves"] and (math.log(lack) - centre) / spread > _CLEAR_Z


def _pattern(model: StoredModel, by: QStatistics, *, shapes_fit: bool) -> tuple[int, Notice] | None:
    """The lowest moment that differs between the ranges. What they all share is the family's fault."""
    overall = model.checked.residuals
    noise = (max(overall.variance or 1, 1), max(((overall.kurtosis or 3) - 1) / 2, 1), 1, 1)
    for k, test in enumerate(by.tests[: 4 if shapes_fit else min(len(model.parameter_names), 2)]):
        scored = [(z, own.n) for own in by.ranges if (z := own.z[k]) is not None]
        rows, df = sum(n for _, n in scored), min(test.df, len(scored) - 1)
        if df < 1:
            continue
        between = (test.statistic - sum(z * n**0.5 for z, n in scored) ** 2 / rows) / noise[k]
        if special.chdtrc(df, between) < _CLEAR_P and between - df > _MATERIAL["pattern"] * rows:
            aspect = ("level", "spread", "skewness", "weight of the tails")[k]
            message = f"The {aspect} changes with {quoted(by.covariate)} in a way that the model misses"
            return k, Notice(code=f"{test.name}_pattern", message=f"{message}; {_term_advice(model, by, k)}.")
    return None


def _term_advice(model: StoredModel, by: QStatistics, k: int) -> str:
    names, column = list(find_family(model.spec.family).parameters), Name(by.covariate).text
    if k >= 2 and len(names) == 3:
        k = 2
    if k >= len(names) or names[k] in model.spec.fixed:
        return _advice(model, 2 if k == 2 else 0)
    extent = model.checked.extents.get(column)
    term = f"pb({column})" if extent and extent.lowest is not None and len(by.ranges) > 4 else column
    if term in model.spec.formulas.get(names[k], ""):
        return f"give {names[k]} a more flexible term in it, or a transformation of it"
    return f"add {term} to the formula for {names[k]}"


def _advice(model: StoredModel, fault: int) -> str:
    family = find_family(model.spec.family)
    support = family.support
    kind = "positive" if support.lower >= 0 else "real"
    kind = "unit" if support.upper == 1 else kind
    kind = "trials" if family.law.has_trials else "counts" if support.whole else kind
    richer = [own for own in _ADVICE[kind][fault] if len(find_family(own).parameters) > len(family.parameters)]
    if richer and not (support.atoms or model.is_multinomial):
        return f"try {richer[0]}"
    return "try a family search, or a mixture"
