"""What is sent to a compute process, and what the child does with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from app.analyses import ANALYSES
from app.analyses.registry import JobInputs
from app.logs import describe_fault
from app.schemas.models import ModelResult
from app.schemas.problems import INTERNAL, Problem, engine_problem, problem
from lssfit.errors import LssfitError
from lssfit.progress import Report


@dataclass(frozen=True)
class Task:
    kind: str
    request: dict[str, Any]
    inputs: JobInputs

    def __call__(self, report: Report) -> "Success":
        analysis = ANALYSES[self.kind]
        result = analysis.run(analysis.request.model_validate(self.request), replace(self.inputs, report=report))
        return Success(result.model_dump(), self.inputs.models)


@dataclass(frozen=True)
class Success:
    result: dict[str, Any]
    models: list[tuple[ModelResult, str]]


@dataclass(frozen=True)
class Failure:
    problem: Problem
    fault: dict[str, object] | None = None  # for the log, if the fault is ours


def without_progress(work: Callable[[], bytes], _: Report) -> bytes:
    return work()


def perform(task: Callable[[Report], Success | bytes], report: Report) -> Success | bytes | Failure:
    try:
        return task(report)
    except LssfitError as error:
        return Failure(engine_problem(error))
    except MemoryError:
        return Failure(
            problem(422, "memory_limit", "The job needs more memory than there is. Use fewer rows or terms.")
        )
    except Exception as error:
        return Failure(INTERNAL, describe_fault(error))
