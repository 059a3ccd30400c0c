"""Everything that can be checked and settled from a spec and the columns' names and types, without the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from lssfit.errors import SpecError, quoted
from lssfit.families import find_family
from lssfit.families.binomial import Multinomial
from lssfit.families.family import PARAMETERS, Family
from lssfit.fitting.mixture.parts import WEIGHT
from lssfit.formula.arithmetic import check_arithmetic
from lssfit.formula.parser import parse_formula
from lssfit.formula.syntax import Name, Node, column_names
from lssfit.formula.terms import expand
from lssfit.formula.variables import Formula, Variable, check_columns, resolve
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.choices import check_parameters, check_response, component_spec, linked_family, with_default_constants
from lssfit.model.estimators.planning import anchor_formula, anchor_names, check_terms
from lssfit.model.mixture_plan import MixturePlan, plan_mixture, widest
from lssfit.model.response import Response
from lssfit.model.spec import ModelSpec
from lssfit.tables.table import ColumnType


@dataclass(frozen=True)
class Plan:
    spec: ModelSpec
    response: Response
    formulas: dict[str, Formula]  # for each parameter that is not fixed, and for a mixture's weights
    mixture: MixturePlan | None
    limits: Limits
    anchors: Formula
    also_complete: tuple[str, ...] = ()  # Further columns in which a row must have values to be used.

    @property
    def family(self) -> Family:
        return self.response.family

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for formula in self.formulas.values() for variable in formula.inputs))

    @property
    def is_adaptive(self) -> bool:
        return any(own.adaptive for formula in self.formulas.values() for own in formula.variables)

    @cached_property
    def covariates(self) -> list[str]:
        return _columns_of([variable.argument for variable in self.variables])

    @property
    def columns(self) -> list[str]:
        """All that the fit reads."""
        group = [self.mixture.group] if self.mixture and self.mixture.group is not None else []
        return list(
            dict.fromkeys(
                [
                    *self.also_complete,
                    *self._besides_covariates,
                    *self.covariates,
                    *anchor_names(self.spec),
                    *group,
                    *self.spec.where,
                ]
            )
        )

    @property
    def numeric_columns(self) -> list[str]:
        calculated = [
            v.argument
            for v in (*self.variables, *self.anchors.inputs)
            if not (v.categorical and isinstance(v.argument, Name))
        ]
        censoring, classes = self.spec.censoring, isinstance(self.family.law, Multinomial)
        either = [censoring.left, censoring.right] if censoring else []  # These may be TRUE and FALSE.
        either += [self.response.node.name] if classes and isinstance(self.response.node, Name) else []
        others = [name for name in self._besides_covariates if name not in either]
        return list(dict.fromkeys(others + _columns_of(calculated)))

    @property
    def undeclared_factors(self) -> list[str]:
        """Text columns that are taken for categories without factor() saying so."""
        return _columns_of(
            [variable.argument for variable in (*self.variables, *self.anchors.inputs) if not variable.declared]
        )

    @property
    def _besides_covariates(self) -> list[str]:
        return self.response.columns + ([] if self.spec.weights is None else [self.spec.weights])


def plan(
    spec: ModelSpec, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS, not_in_dot: Sequence[str] = ()
) -> Plan:
    check_parameters(spec, [find_family(name) for name in spec.families])
    spec = spec if spec.mixture else with_default_constants(spec)
    specs = [component_spec(spec, name) for name in spec.families] if spec.mixture else [spec]
    families = [linked_family(own) for own in specs]
    response = parse_formula(spec.formulas["mu"], limits)[0] if "mu" in spec.formulas else None
    if response is None:
        raise SpecError("no_response", "The formula for mu must name the response, as in 'bmi ~ pb(age)'.")
    check_arithmetic(response)
    check_columns(response, types)
    responses = [Response(own, family, response) for own, family in zip(specs, families, strict=True)]
    for own in responses:
        check_response(own)
    observed = widest(responses) if spec.mixture else responses[0]
    for name in _not_covariates(spec, observed):
        check_columns(Name(name), types)
    read = partial(read_formula, spec=spec, response=observed, types=types, limits=limits, not_in_dot=not_in_dot)
    formulas = {}
    for name in (name for name in PARAMETERS if any(name in own.parameters for own in families)):
        formula = read(name, spec.formulas.get(name, "~ 1"))
        if any(name in own.family.parameters and name not in own.spec.fixed for own in responses):
            formulas[name] = formula
        elif formula.terms:
            raise SpecError(
                "invalid_parameter", f"{name} is fixed, so its formula cannot have terms. Remove one or the other."
            )
        if not (formula.terms or formula.intercept):
            raise SpecError(
                "invalid_term", f"The formula for {name} is empty. Use '~ 1', or `fixed` to hold it constant."
            )
    if any(own.spec.fixed.keys() == own.family.parameters.keys() for own in responses):
        raise SpecError("invalid_parameter", "Every parameter is fixed, so there is nothing to fit.")
    mixture = None
    if spec.mixture:
        mixture, formulas[WEIGHT] = plan_mixture(spec.mixture, responses, formulas, partial(read, "the mixture"))
    check_terms(spec, observed, formulas, mixed=mixture is not None)
    return Plan(spec, observed, formulas, mixture, limits, read("the anchors", anchor_formula(spec)))


def read_formula(
    subject: str,
    text: str,
    spec: ModelSpec,
    response: Response,
    types: Mapping[str, ColumnType],
    limits: Limits,
    not_in_dot: Sequence[str] = (),
) -> Formula:
    left, right = parse_formula(text, limits)
    if left not in (None, response.node):
        raise SpecError("invalid_term", f"Only the formula for mu names a response. Start {subject}'s with '~'.")
    outputs = column_names(response.node)
    others = {*outputs, *_not_covariates(spec, response), *not_in_dot}
    formula = resolve(expand(right, [name for name in types if name not in others], limits.max_formula_terms), types)
    if len(outputs) == 1 and outputs[0] in _columns_of([variable.argument for variable in formula.inputs]):
        raise SpecError("invalid_term", f"The response {quoted(outputs[0])} cannot also be a term for {subject}.")
    return formula


def _not_covariates(spec: ModelSpec, response: Response) -> list[str]:
    named = (spec.weights, spec.mixture.group if spec.mixture else None)
    return [*response.side_columns, *(name for name in named if name is not None), *spec.where, *anchor_names(spec)]


def _columns_of(nodes: list[Node]) -> list[str]:
    return list(dict.fromkeys(name for node in nodes for name in column_names(node)))
