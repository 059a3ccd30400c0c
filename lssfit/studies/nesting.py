"""Whether one model is a special case of another, and the likelihood-ratio test between them."""

from scipy import special

from lssfit.errors import Plain
from lssfit.families import find_family
from lssfit.families.nesting import SPECIAL_CASES, Special
from lssfit.formula.codings import Coding, Factor, Linear, NaturalSpline, Polynomial
from lssfit.formula.layout import Layout
from lssfit.formula.smooths import PSpline, RandomEffect
from lssfit.model.choices import linked_family
from lssfit.model.stored import StoredModel

_SAME_OPTIONS = ("trials", "truncation", "response_range")
_LEAST_DF = 0.01
_TOLERANCE = 0.01  # of deviance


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
    case = _special_case(small, large)
    if case is None or _special_case(large, small):
        return None
    statistic, df = small.summary.deviance - large.summary.deviance, large.summary.df - small.summary.df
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
    names = tuple(find_family(own.spec.family).same_as or own.spec.family for own in (small, large))
    case = Special({}) if names[0] == names[1] else SPECIAL_CASES.get((names[0], names[1]))
    if case is None or any(getattr(small.spec, name) != getattr(large.spec, name) for name in _SAME_OPTIONS):
        return None
    held, inner, outer = case.values | small.spec.fixed, linked_family(small.spec), linked_family(large.spec)
    for name, parameter in outer.parameters.items():
        if name in large.spec.fixed:
            contained = held.get(name) == large.spec.fixed[name]
        elif name in held:
            contained = _has_constants(layout := large.predictors[name].layout) and not layout.offsets
        else:
            own, layout = small.predictors[name].layout, large.predictors[name].layout
            same_scale = inner.parameters[name].link is parameter.link or not (
                own.products or own.smooths or own.offsets
            )
            contained = same_scale and _contains(layout, own)
        if not contained:
            return None
    return case


def _has_constants(layout: Layout) -> bool:
    return layout.intercept or any(
        all(full and isinstance(layout.codings[i], Factor) for i, full in own.parts) for own in layout.products
    )


def _contains(large: Layout, small: Layout) -> bool:
    if sorted(large.offsets) != sorted(small.offsets) or (_has_constants(small) and not _has_constants(large)):
        return False
    terms = [_codings(large, term) for term in {own.term for own in large.products}]
    for own in (_codings(small, term) for term in {own.term for own in small.products}):
        if not any(_term_contains(term, own) for term in terms):
            return False
    return all(_smooth_contains(large, own) for own in small.smooths)


def _codings(layout: Layout, term: str) -> list[Coding]:
    positions = {position for own in layout.products if own.term == term for position, _ in own.parts}
    return [layout.codings[position] for position in positions]


def _term_contains(large: list[Coding], small: list[Coding]) -> bool:
    """An interaction with a factor spans the term without that factor."""
    matched = all(any(_spans(outer, inner) for outer in large) for inner in small)
    return matched and all(isinstance(o, Factor) or any(_spans(o, inner) for inner in small) for o in large)


def _spans(outer: Coding, inner: Coding) -> bool:
    if outer.expression != inner.expression:
        return False
    match inner, outer:
        case (_, Factor()) | (Linear(), _):
            return True
        case Polynomial(), Polynomial():
            return inner.size <= outer.size
        case NaturalSpline(), NaturalSpline():
            return set(inner.knots) <= set(outer.knots)
    return False


def _smooth_contains(large: Layout, inner: PSpline | RandomEffect) -> bool:
    for outer in large.smooths:
        if outer.kind == inner.kind and outer.expression == inner.expression:
            if not (isinstance(outer, PSpline) and isinstance(inner, PSpline)) or outer.df is None:
                return True
            return inner.df is not None and inner.df <= outer.df
    return False
