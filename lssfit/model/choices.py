"""Checks that a spec's choices suit its family, and applies them."""

import math
from dataclasses import replace

from lssfit.errors import SpecError, listed, quoted, suggestion
from lssfit.families import find_family
from lssfit.families.binomial import Multinomial
from lssfit.families.family import Family
from lssfit.families.links import LINKS
from lssfit.families.restricted import Rescaled
from lssfit.formula.syntax import Name
from lssfit.model.response import Response
from lssfit.model.spec import ModelSpec, Specification

BY_PARAMETER = ("formulas", "links", "fixed")


def with_default_constants(spec: ModelSpec) -> ModelSpec:
    """Fixes the parameters that a family never estimates."""
    family, fixed = find_family(spec.family), dict(spec.fixed)
    for name, parameter in family.parameters.items():
        if not parameter.estimated and name not in fixed:
            if parameter.default is None:
                detail = f"{family.name} cannot estimate {name}, which bounds the response. Give its value in `fixed`."
                raise SpecError("invalid_parameter", detail)
            fixed[name] = parameter.default
    return spec if fixed == spec.fixed else spec.model_copy(update={"fixed": fixed})


def component_spec(spec: ModelSpec, name: str) -> ModelSpec:
    """What a mixture's spec says of a component of this family."""
    parameters = find_family(name).parameters
    own = {
        field: {key: value for key, value in getattr(spec, field).items() if key in parameters}
        for field in BY_PARAMETER
    }
    return with_default_constants(spec.model_copy(update={**own, "family": name, "mixture": None}))


def on_unit_interval(family: Family) -> bool:
    return (family.support.lower, family.support.upper, family.support.whole) == (0, 1, False)


def check_parameters(spec: Specification, families: list[Family]) -> None:
    known = dict.fromkeys(name for family in families for name in family.parameters)
    for field in BY_PARAMETER:
        for name in (name for name in getattr(spec, field) if name not in known):
            owners = listed(list(dict.fromkeys(family.name for family in families)), 4)
            detail = f"`{field}` names {quoted(name)}, but the parameters of {owners} are {', '.join(known)}."
            raise SpecError("unknown_parameter", detail)


def linked_family(spec: ModelSpec) -> Family:
    family = find_family(spec.family)
    parameters = dict(family.parameters)
    check_parameters(spec, [family])
    for name, link in spec.links.items():
        suitable = parameters[name].domain.links
        if link not in suitable:
            raise SpecError("unknown_link", f"{quoted(link)} is not a link for {name}. {suggestion(link, suitable)}")
        parameters[name] = replace(parameters[name], link=LINKS[link])
    check_values(family, spec.fixed, "is fixed at")
    law = family.law
    if spec.response_range:
        lowest, highest = spec.response_range
        if not 0 < highest - lowest < math.inf:
            raise SpecError("invalid_range", "`response_range` must be the lowest score, and then a higher one.")
        if on_unit_interval(family):
            law = Rescaled(law, lowest, highest)
        elif spec.squeeze is None:
            detail = f"`response_range` is for families on the unit interval, such as BE, and not {family.name}."
            raise SpecError("invalid_range", detail)
    return replace(family, parameters=parameters, law=law)


def check_values(family: Family, values: dict[str, float], verb: str) -> None:
    for name, value in values.items():
        if not (domain := family.parameters[name].domain).contains(value):
            raise SpecError("invalid_parameter", f"{name} {verb} {value:g}, but it takes {domain.description}.")
    if objection := family.law.objection(*(values.get(name, math.nan) for name in family.parameters)):
        raise SpecError("invalid_parameter", f"In {family.name}, {objection}.")


def check_response(response: Response) -> None:
    spec, family = response.spec, response.family
    if spec.trials is not None and not family.law.has_trials:
        raise SpecError(
            "invalid_trials", f"`trials` is for binomial families, such as BI and BB, and not {family.name}."
        )
    given = {"truncation": spec.truncation, "resolution": spec.resolution, "censoring": spec.censoring}
    for field in (field for field, value in given.items() if value):
        if isinstance(family.law, Multinomial):
            raise SpecError("unsupported", f"`{field}` has no meaning for the unordered classes of {family.name}.")
        has_values = field != "censoring" or (spec.censoring and spec.censoring.upper is not None)
        if has_values and not isinstance(response.node, Name):
            detail = (
                f"With `{field}` the response must be a plain column, since its values could be on either scale of"
                f" {quoted(response.node.text)}. Add the transformed column, or use a family such as LOGNO."
            )
            raise SpecError("unsupported", detail)
    if spec.squeeze and spec.resolution:
        raise SpecError(
            "unsupported", "Give `squeeze` or `resolution`, not both: rounding already allows for the ends."
        )
    kept = response.law.support
    if not kept.upper - kept.lower > 2 * kept.whole:
        detail = f"`truncation` leaves nothing to fit: {family.name} takes {family.support.description}."
        raise SpecError("invalid_truncation", detail)
