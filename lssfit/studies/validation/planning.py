"""What can be checked and settled of a validation before any fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from lssfit.errors import LssfitError, SpecError, quoted
from lssfit.formula.syntax import Name
from lssfit.formula.variables import check_columns
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.effort import likely_seconds
from lssfit.model.plan import Plan, plan
from lssfit.model.spec import ModelSpec
from lssfit.studies.validation.spec import Contender, ValidationSpec
from lssfit.tables.table import ColumnType

_SECONDS_OF_A_LEARNER = 1.0


@dataclass(frozen=True)
class Planned:
    spec: ValidationSpec
    plans: list[Plan]  # A learner's is that of a normal model with its formula.

    @property
    def columns(self) -> list[str]:
        return self.plans[0].columns

    def seconds(self, rows: int) -> float:
        each = (
            _SECONDS_OF_A_LEARNER if kind.learner else likely_seconds(own, rows)
            for kind, own in zip(self.spec.candidates, self.plans, strict=True)
        )
        return sum(each) * self.spec.repeats * (self.spec.folds if isinstance(self.spec.folds, int) else 10)


def plan_validation(
    spec: ValidationSpec,
    types: Mapping[str, ColumnType],
    test_types: Mapping[str, ColumnType] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Planned:
    """`test_types` are those of a separate table to score."""
    dividing = [own for own in (spec.folds, spec.group) if isinstance(own, str)]
    for name in dividing:
        check_columns(Name(name), types)
    if test_types is not None and (spec.folds is not None or spec.repeats > 1):
        raise SpecError("invalid_request", "With a separate table to test on, leave out `folds` and `repeats`.")
    models = [own.model for own in spec.candidates if own.model]
    shared = {name: getattr(models[0], name) for name in ("weights", "where")} if models else {}
    for name in (name for name, value in shared.items() if any(getattr(own, name) != value for own in models)):
        raise SpecError(
            "not_comparable", f"Give every model the same `{name}`, so that all are scored on the same rows."
        )
    if len(models) < len(spec.candidates) and any(own.censoring for own in models):
        raise SpecError(
            "unsupported", "A learner cannot be fitted to censored responses, so it cannot be compared here."
        )
    plans = [_planned(own, shared, types, dividing, limits) for own in spec.candidates]
    if len({own.response.node for own in plans}) > 1:
        detail = "Give every candidate the same response, or their errors are on different scales."
        raise SpecError("not_comparable", f"{detail} In place of a transformation, use a family such as LOGNO.")
    used = list(dict.fromkeys(name for own in plans for name in own.columns))
    for name in (name for name in (*used, *dividing) if test_types is not None and name not in test_types):
        raise SpecError("unknown_column", f"The table to test on has no column {quoted(name)}.")
    return Planned(spec, [replace(own, also_complete=(*used, *dividing)) for own in plans])


def _planned(
    candidate: Contender,
    shared: dict[str, object],
    types: Mapping[str, ColumnType],
    dividing: list[str],
    limits: Limits,
) -> Plan:
    spec = candidate.model or ModelSpec.model_validate(
        {"family": "NO", "formulas": {"mu": candidate.formula}, **shared}
    )
    try:
        planned = plan(spec, types, limits, not_in_dot=dividing)
    except LssfitError as error:
        raise error.prefixed(f"For {quoted(candidate.name)}:") from None
    if candidate.learner and any(own.kind in ("random", "offset") for own in planned.variables):
        raise SpecError("invalid_term", f"{quoted(candidate.name)} is a learner, which takes no random() or offset().")
    return planned
