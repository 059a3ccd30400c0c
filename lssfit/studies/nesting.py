"""Whether one model is a special case of another, and the likelihood-ratio test between them."""

import numpy as np
from scipy import special

from lssfit.errors import Plain
from lssfit.families import find_family
from lssfit.families.nesting import SPECIAL_CASES, Special
from lssfit.fitting.mixture.parts import WEIGHT, unlabelled
from lssfit.formula.codings import Factor
from lssfit.formula.layout import Layout
from lssfit.formula.rows import Rows
from lssfit.formula.smooths import RandomEffect, Smooth
from lssfit.formula.syntax import Name
from lssfit.model.stored import StoredModel
from lssfit.tables.table import Column, Numeric, Table, Text

_SAME_OPTIONS = ("trials", "truncation", "response_range", "mixture")
_LEAST_DF = 0.01
_TOLERANCE = 0.01  # of deviance
_CONSTANT = Layout(intercept=True, codings=[], products=[], smooths=[], offsets=[])


class RatioTest(Plain):
    statistic: float
    """The smaller model's deviance less the larger's."""

    df: float
    p_value: float | None
    """Null if the larger model has no more effective df, or ended lower than the smaller."""

    approximate: bool
    """Whether smooths, random effects or a shape at the end of its range make the reference only a guide."""


def ratio_test(small: StoredModel, large: StoredModel) -> RatioTest | None:
    """None unless `large` can be all that `small` can, and more."""
    statistic, df = small.summary.deviance - large.summary.deviance, large.summary.df - small.summary.df
    if any(own.spec.estimator or any(each.layout.shapes for each in own.predictors.values()) for own in (small, large)):
        return None  # Neither is a maximum over a space that was fixed beforehand.
    if df < -0.5 or (case := _special_case(small, large)) is None or _special_case(large, small):
        return None
    smooth = any(own.layout.smooths for own in large.predictors.values())
    plain_shapes = all(not large.predictors[name].layout.products for name in case.values if name in large.predictors)
    p_value = None
    if df > _LEAST_DF and (statistic > -_TOLERANCE or smooth):
        p_value = float(special.chdtrc(df, max(statistic, 0)))
        if case.boundary and plain_shapes:  # Half the time the estimate is at the end of the range, and gains nothing.
            p_value += float(special.chdtrc(df - 1, max(statistic, 0))) if df > 1 + _LEAST_DF else 0
            p_value = p_value / 2 if statistic > _TOLERANCE else 1.0
    approximate = smooth or (case.boundary and not plain_shapes)
    return RatioTest(statistic=statistic, df=df, p_value=p_value, approximate=approximate)


def _special_case(small: StoredModel, large: StoredModel) -> Special | None:
    first, second = (find_family(own.spec.family).same_as or own.spec.family for own in (small, large))
    case = Special({}) if first == second else None if small.spec.mixture else SPECIAL_CASES.get((first, second))
    if case is None or any(getattr(small.spec, name) != getattr(large.spec, name) for name in _SAME_OPTIONS):
        return None
    extents = large.checked.extents
    if any(extents.get(name, own) != own for name, own in small.checked.extents.items()):
        return None  # A column of one name holds other values.
    held = case.values | {case.renamed.get(name, name): value for name, value in small.spec.fixed.items()}
    if case.mu_is_log and "mu" in held:
        return None
    if any(held.get(name) != value for name, value in large.spec.fixed.items()):
        return None
    inner = {case.renamed.get(unlabelled(key)[0], unlabelled(key)[0]): key for key in small.predictors}
    for key, predictor in large.predictors.items():
        if (name := unlabelled(key)[0]) in held:
            layout, same_scale = _CONSTANT, True
        else:
            layout, link = small.predictors[inner[name]].layout, small.link_of(inner[name])
            link = case.logged_mu(link) if name == "mu" else link
            same_scale = name == WEIGHT or link == large.link_of(key) or layout == _CONSTANT
        if not (same_scale and _contains(large, predictor.layout, layout)):
            return None
    return case


def _contains(model: StoredModel, large: Layout, small: Layout) -> bool:
    """Whether the one's columns span the other's, on made-up rows that cover the covariates."""
    if not all(any(_smooth_contains(outer, inner) for outer in large.smooths) for inner in small.smooths):
        return False
    rows = _made_up_rows(model, [large, small], 3 * len(large.columns) + 100)
    if (
        not {name for coding in small.sources for name in coding.columns_used} | small.offset_columns
        <= rows.table.columns.keys()
    ):
        return False
    with np.errstate(all="ignore"):
        outer = large.matrix(rows)
        inner = np.vstack([small.matrix(rows), np.zeros(rows.count) + small.offset(rows) - large.offset(rows)])
    outer, inner = outer[:, rows.usable].T, inner[:, rows.usable].T
    if len(outer) <= outer.shape[1]:
        return False
    if large.intercept:  # So that a covariate far from 0 costs no digits.
        outer, inner = outer - outer.mean(axis=0), inner - inner.mean(axis=0)
    outer = outer / np.maximum(np.linalg.norm(outer, axis=0), 1e-300)
    left = inner - outer @ np.linalg.lstsq(outer, inner)[0]
    return bool((np.linalg.norm(left, axis=0) <= 1e-6 * np.linalg.norm(inner, axis=0)).all())


def _made_up_rows(model: StoredModel, layouts: list[Layout], count: int) -> Rows:
    rng, columns = np.random.default_rng(0), dict[str, Column]()
    factors = {own.expression: own for layout in layouts for own in layout.sources if isinstance(own, Factor)}
    for name in model.fixed_covariates:
        if factor := factors.get(Name(name).text):
            codes = rng.permutation(count) % len(factor.levels)
            columns[name] = Text(codes.astype(np.int32), tuple(factor.levels))
        else:
            extent = model.checked.extents[Name(name).text]
            columns[name] = Numeric(rng.uniform(extent.lowest or 0, extent.highest or 0, count))
    return Rows(Table(count, columns))


def _smooth_contains(outer: Smooth, inner: Smooth) -> bool:
    if (outer.kind, outer.sources) != (inner.kind, inner.sources):
        return False
    if not (isinstance(outer, RandomEffect) or isinstance(inner, RandomEffect)) and outer.df is not None:
        return inner.df is not None and inner.df <= outer.df
    return True
