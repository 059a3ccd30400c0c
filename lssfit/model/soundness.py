"""Checks a model from elsewhere. Compiled kernels trust its sizes, so each is checked first."""

import math
from collections.abc import Iterator

from lssfit.errors import quoted
from lssfit.families.binomial import Multinomial
from lssfit.fitting.mixture.parts import WEIGHT, label
from lssfit.formula.arithmetic import check_arithmetic
from lssfit.formula.codings import Factor, Learnt, Levels, NaturalSpline, Polynomial, Ranged
from lssfit.formula.functions import LARGEST_DEGREE, LARGEST_NS
from lssfit.formula.layout import Layout
from lssfit.formula.parser import parse_expression
from lssfit.formula.shapes import Shape
from lssfit.formula.smooths import RandomEffect
from lssfit.formula.splines import PSpline, Spline, Surface
from lssfit.formula.syntax import Name, column_names
from lssfit.limits import Limits
from lssfit.model.choices import check_response, linked_family
from lssfit.model.mixture_plan import widest
from lssfit.model.response import Response
from lssfit.model.stored import StoredModel, StoredPredictor


def faults(model: StoredModel, limits: Limits) -> Iterator[str]:
    """Each check may rely on those before it."""
    mixed = sorted(own.family for own in model.summary.components or ())
    if mixed != (sorted(model.spec.families) if model.spec.mixture else []):
        yield "its components are not those of its mixture"
    specs = model.component_specs
    families = [linked_family(own) for own in specs]
    family, free = families[0], []
    for k, (spec, kind) in enumerate(zip(specs, families, strict=True)):
        free += [label(name, k if mixed else None) for name in kind.parameters if name not in spec.fixed]
    if list(model.predictors) != free + [label(WEIGHT, k) for k in range(1, len(mixed))]:
        yield f"its predictors are not those of the free parameters of {model.title}"
    expressions = [own for predictor in model.predictors.values() for own in _expressions(predictor.layout)]
    for expression in {model.response, *expressions}:
        if len(expression) > 2 * limits.max_formula_characters:  # The stored text has spaces that a formula may lack.
            yield "an expression is longer than a formula may be"
        check_arithmetic(parse_expression(expression))
    responses = [Response(*pair, parse_expression(model.response)) for pair in zip(specs, families, strict=True)]
    for response in responses:
        check_response(response)
    if mixed:
        widest(responses)
    if (classes := model.classes) and not (
        family.law == Multinomial(len(classes.levels)) and classes.expression == model.response and _is_sound(classes)
    ):
        yield "its classes do not match its family"
    if not {name for own in expressions for name in column_names(parse_expression(own))} <= set(model.covariates):
        yield "a term uses a column that is not among its covariates"
    if len(model.covariates) > limits.max_columns:
        yield f"it has more than {limits.max_columns:,} covariates, the limit"
    for name, predictor in model.predictors.items():
        yield from (f"for {name}, {fault}" for fault in _predictor_faults(predictor, limits))
    joint = sum(predictor.joint_size for predictor in model.predictors.values())
    if [len(row) for row in model.covariance] not in (list(range(1, joint + 1)), [] if model.spec.estimator else None):
        yield "its covariance does not match its coefficients"
    for name, predictor in model.predictors.items():
        if len(model.coefficients_of(name)) != len(predictor.coefficients):
            yield f"its summary does not match the coefficients of {name}"
        for own in predictor.smooths:
            if own.std_errors and len(own.std_errors) != len(own.coefficients):
                yield f"for {name}, the standard errors do not match the random effects"
            if own.covariances and [len(row) for row in own.covariances] != [joint] * len(own.coefficients):
                yield f"for {name}, the covariances do not match the random effects"
    if model.checks and not {Name(name).text for name in model.fixed_covariates} <= model.checks.extents.keys():
        yield "its diagnostics lack the range of a covariate"
    for rival in model.rivals:
        if rival.rivals:
            yield "a rival has rivals of its own"
        yield from faults(rival, limits)


def _expressions(layout: Layout) -> list[str]:
    return [*(part.expression for part in _parts(layout)), *layout.offsets]


def _parts(layout: Layout) -> Iterator[Learnt]:
    """Each after those that it is made from."""
    for part in (*layout.codings, *layout.smooths):
        yield from part.ranges if isinstance(part, Shape) else [part.across] if isinstance(part, Surface) else []
        yield from (*part.sources, part)


def _predictor_faults(predictor: StoredPredictor, limits: Limits) -> Iterator[str]:
    layout = predictor.layout
    for part in _parts(layout):
        if not _is_sound(part):
            yield f"the levels, range or knots of {quoted(part.label)} are not valid"
    sizes = [len(coding.names(True)) for coding in layout.codings]
    width = int(layout.intercept)
    for product in layout.products:
        positions = [position for position, _ in product.parts]
        if not positions or len(set(positions)) < len(positions) or not all(0 <= i < len(sizes) for i in positions):
            yield f"the parts of {quoted(product.term)} are not valid"
        width += math.prod(sizes[i] - (isinstance(layout.codings[i], Factor) and not full) for i, full in product.parts)
    if width > limits.max_formula_columns:
        yield f"there are more than {limits.max_formula_columns:,} columns, the limit"
    if not (width == len(predictor.coefficients) == len(predictor.centres)):
        yield "the coefficients do not match the terms"
    if len(layout.smooths) != len(predictor.smooths):
        yield "the fitted smooths do not match the terms"
    for smooth, fitted in zip(layout.smooths, predictor.smooths, strict=True):
        if not isinstance(smooth, RandomEffect):
            matches = len(fitted.coefficients) == smooth.size and fitted.sd is None
        else:
            matches = len(fitted.coefficients) == len(smooth.levels) and 0 < (fitted.sd or 0) < 1e150
        if not matches:
            yield f"the coefficients of {quoted(smooth.label)} do not match it"


def _is_sound(part: Learnt) -> bool:
    if isinstance(part, Ranged) and not 1e-300 < part.highest - part.lowest < math.inf:
        return False
    match part:
        case Levels(levels=levels):
            return len(set(levels)) == len(levels) >= 2
        case Polynomial(centres=centres, norms=norms):
            return 0 < len(centres) == len(norms) - 1 <= LARGEST_DEGREE and min(norms) > 0
        case NaturalSpline(knots=knots):
            return len(knots) < LARGEST_NS and [0, *knots, 1] == sorted({0, *knots, 1})
        case Spline(intervals=intervals) if intervals < 1:
            return False
        case PSpline(by=Factor(levels=levels), part=level):
            return level in levels
        case Surface(across=across):
            return across.by is None
        case Shape():
            return bool(part.inputs) and part.is_sound()
    return True
