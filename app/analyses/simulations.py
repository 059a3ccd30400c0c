"""POST /v1/simulations."""

from pydantic import ConfigDict, JsonValue

from app.analyses.registry import Given, JobInputs, Needs, analysis
from app.schemas.jobs import JobRequest
from lssfit.studies.simulation import Simulation, SimulationSpec, plan_simulation, simulate

_MODEL: dict[str, JsonValue] = {"family": "NO", "formulas": {"mu": "y ~ 1"}}
_SOURCES: list[JsonValue] = [{"family": "NO", "parameters": {"mu": mu, "sigma": 1}} for mu in (0, 3)]
_EXAMPLE: JsonValue = {
    "generators": [{"name": "two peaks", "rows": 100, "components": _SOURCES}],
    "candidates": [{"name": "one", "model": _MODEL}, {"name": "two", "model": _MODEL | {"mixture": {"components": 2}}}],
    "replicates": 5,
}


class SimulationRequest(JobRequest, SimulationSpec):
    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [_EXAMPLE]})


def check(request: SimulationRequest, given: Given) -> Needs:
    return Needs([], plan_simulation(request, given.limits).seconds)


@analysis("simulations", check=check)
def run_simulation(request: SimulationRequest, job: JobInputs) -> Simulation:
    """Draw tables from each generator, fit each candidate to them, and compare deviances and worm plots."""
    return simulate(plan_simulation(request, job.limits), job.cores, job.report)
