"""What each term adds to its linear predictor, with a pointwise band."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lssfit.errors import Plain
from lssfit.fitting.mixture.parts import unlabelled
from lssfit.formula.codings import Factor, Linear
from lssfit.formula.parser import parse_expression
from lssfit.formula.rows import Rows
from lssfit.formula.shapes import Shape
from lssfit.formula.smooths import RandomEffect
from lssfit.formula.splines import Spline
from lssfit.formula.syntax import Name, label
from lssfit.model.confidence import Uncertainty
from lssfit.model.predictions import check_level
from lssfit.model.stored import StoredModel
from lssfit.numerics.arrays import Floats
from lssfit.tables.table import Numeric, Table, Text

_GRID = 101
_MOST_CURVES = 60
_MOST_SHAPE_AXES = 2  # The further inputs of a tree, network or forest are held in the middle.


class Curve(Plain):
    given: dict[str, float | str]
    """The values of the other variables of an interaction."""

    effect: list[float | None]
    std_error: list[float | None]
    lower: list[float | None]
    upper: list[float | None]


class TermEffect(Plain):
    name: str
    parameter: str
    variable: str
    x: list[float] | list[str]
    """A grid over the variable's range, or its levels."""

    curves: list[Curve]
    """On the scale of the link. With an intercept, a term has a mean of 0 over the rows."""


class RandomEffects(Plain):
    name: str
    parameter: str
    sd: float
    sd_std_error: float | None
    levels: list[str]
    effects: list[float]
    std_errors: list[float]


class Effects(Plain):
    level: float
    terms: list[TermEffect]
    random_effects: list[RandomEffects]


@dataclass(frozen=True)
class _Axis:
    text: str  # of a column, or of an expression that has no single one to be drawn against
    values: Floats | list[str]
    few: Sequence[float | str]  # for a variable that is not along the curve


def effects(model: StoredModel, level: float = 0.95, parameter: str | None = None) -> Effects:
    """Of one parameter, or of all."""
    check_level(level)
    uncertainty, terms, random = Uncertainty(model), [], []
    for key, predictor in model.predictors.items():
        if parameter not in (None, unlabelled(key)[0]):
            continue
        with np.errstate(all="ignore"):
            for name in predictor.terms_in_use:
                terms += (
                    [_term(uncertainty, key, name, uncertainty.multiplier(level))] if model.owner(key, name) else []
                )
        for smooth, fitted in zip(predictor.layout.smooths, predictor.smooths, strict=True):
            if (
                isinstance(smooth, RandomEffect)
                and fitted.sd
                and fitted.std_errors
                and (own := model.owner(key, smooth.label))
            ):
                random.append(
                    RandomEffects(
                        name=smooth.label,
                        parameter=own,
                        sd=fitted.sd,
                        sd_std_error=fitted.sd * fitted.log_sd_error if fitted.log_sd_error < 1 else None,
                        levels=smooth.levels,
                        effects=fitted.coefficients,
                        std_errors=fitted.std_errors,
                    )
                )
    return Effects(level=level, terms=terms, random_effects=random)


def _term(uncertainty: Uncertainty, parameter: str, name: str, reach: float) -> TermEffect:
    model = uncertainty.model
    layout = model.predictors[parameter].layout
    products = [product for product in layout.products if product.term == name]
    parts = [own for own in layout.splines if own.label == name]
    codings = [layout.codings[position] for product in products for position, _ in product.parts]
    sources = [each for own in (*parts, *codings) for each in own.sources]
    importance = ((model.summary.estimator and model.summary.estimator.importance) or {}).get(parameter, {})
    sources.sort(key=lambda own: -importance.get(own.label, 0))
    axes = list({axis.text: axis for axis in (_axis(model, own) for own in sources)}.values())
    shown = _MOST_SHAPE_AXES if any(isinstance(own, Shape) for own in codings) else len(axes)
    along, *others = sorted(axes[:shown], key=lambda axis: isinstance(axis.values, list))
    held = {axis.text: [axis.few[len(axis.few) // 2]] * len(along.values) for axis in axes[shown:]}
    curves = []
    for given in itertools.islice(itertools.product(*(axis.few for axis in others)), _MOST_CURVES):
        constants = {axis.text: [value] * len(along.values) for axis, value in zip(others, given, strict=True)}
        rows = _rows({along.text: along.values, **constants, **held})
        effect, error = _effect(uncertainty, parameter, name, rows)
        effect[list(rows.errors)] = np.nan
        columns = {
            "effect": effect,
            "std_error": error,
            "lower": effect - reach * error,
            "upper": effect + reach * error,
        }
        known = {key: np.where(np.isfinite(own), own, np.array(None)).tolist() for key, own in columns.items()}
        curves.append(Curve(given={_label(a.text): value for a, value in zip(others, given, strict=True)}, **known))
    x = along.values if isinstance(along.values, list) else along.values.tolist()
    return TermEffect(
        name=name, parameter=model.owner(parameter, name) or parameter, variable=_label(along.text), x=x, curves=curves
    )


def _label(text: str) -> str:
    return label(parse_expression(text))


def _axis(model: StoredModel, coding: Linear | Factor) -> _Axis:
    if isinstance(coding, Factor):
        return _Axis(coding.expression, coding.levels, coding.levels)
    columns = coding.columns_used
    text = Name(columns[0]).text if len(columns) == 1 else coding.expression
    extent = model.checked.extents.get(text) or coding
    low, high = (getattr(extent, end, None) or 0.0 for end in ("lowest", "highest"))
    logged = len(columns) == 1 and model.takes_log_of(columns[0])
    return _Axis(
        text,
        np.geomspace(low, high, _GRID) if logged else np.linspace(low, high, _GRID),
        list(dict.fromkeys([low, (low + high) / 2, high])),
    )


def _rows(values: Mapping[str, Floats | Sequence[float | str]]) -> Rows:
    columns: dict[str, Numeric | Text] = {}
    for text, own in values.items():
        if isinstance(own[0], str):
            levels, codes = np.unique(own, return_inverse=True)
            columns[text] = Text(codes.astype(np.int32), tuple(levels.tolist()))
        else:
            columns[text] = Numeric(np.array(own, dtype=float))
    plain = {node.name: own for text, own in columns.items() if isinstance(node := parse_expression(text), Name)}
    rows = Rows(Table(len(next(iter(values.values()))), plain))
    for text, column in columns.items():
        rows.assume(text, column)
    return rows


def _effect(uncertainty: Uncertainty, parameter: str, name: str, rows: Rows) -> tuple[Floats, Floats]:
    model, predictor = uncertainty.model, uncertainty.model.predictors[parameter]
    blocks = [predictor.layout.product_columns(own, rows) for own in predictor.layout.products if own.term == name]
    own = [k for k, (term, _) in enumerate(predictor.layout.columns) if term == name]
    columns: list[Floats] = [np.vstack(blocks) - predictor.centre_column[own]] if own else []
    positions, coefficients = list(own), [predictor.vector[own]]
    for start, spline, fitted in _splines(model, parameter):
        if spline.label == name:
            columns.append(spline.block(rows).dense(np.arange(rows.count)).T)
            positions += range(start, start + fitted.size)
            coefficients.append(fitted)
    matrix, joint = np.vstack(columns).T, np.add(positions, uncertainty.spans[parameter].start)
    variances = ((matrix @ uncertainty.covariance[np.ix_(joint, joint)]) * matrix).sum(axis=1)
    if any(model.coefficients_of(parameter)[k].std_error is None for k in own):
        variances[:] = np.nan
    return matrix @ np.concatenate(coefficients), np.sqrt(np.maximum(variances, 0))


def _splines(model: StoredModel, parameter: str) -> Iterator[tuple[int, Spline, Floats]]:
    """With where each starts among the predictor's part of the covariance."""
    predictor = model.predictors[parameter]
    start = len(predictor.coefficients)
    for smooth, fitted in zip(predictor.layout.smooths, predictor.smooths, strict=True):
        if isinstance(smooth, Spline):
            yield start, smooth, fitted.vector
            start += fitted.vector.size
