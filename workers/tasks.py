"""What is sent to a compute process, and what the child does with it."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from app.analyses import ANALYSES
from app.analyses.registry import JobInputs
from app.logs import describe_fault
from app.schemas.models import ModelResult
from app.schemas.problems import INTERNAL, Problem, RefusalError, engine_problem, problem
from lssfit.errors import LssfitError
from lssfit.progress import Report


@dataclass(frozen=True)
class Task:
    kind: str
    request: dict[str, Any]
    inputs: JobInputs

    def __call__(self, report: Report) -> Success:
        analysis, inputs = ANALYSES[self.kind], replace(self.inputs, report=report)
        result = analysis.run(analysis.request.model_validate(self.request), inputs)
        return Success(result.model_dump(), inputs.models, inputs.scores)


@dataclass(frozen=True)
class Success:
    result: dict[str, Any]
    models: list[tuple[ModelResult, str]]
    scores: bytes | None


@dataclass(frozen=True)
class Failure:
    problem: Problem
    fault: dict[str, object] | None = None  # for the log, if the fault is ours


def without_progress[Result](work: Callable[[], Result], _: Report) -> Result:
    gc.disable()  # It would go over a large body's records again and again, and they hold no cycles.
    try:
        return work()
    finally:
        gc.enable()


def perform[Result](task: Callable[[Report], Result], report: Report) -> Result | Failure:
    try:
        return task(report)
    except LssfitError as error:
        return Failure(engine_problem(error))
    except RefusalError as error:
        return Failure(error.problem)
    except MemoryError:
        return Failure(
            problem(422, "memory_limit", "The job needs more memory than there is. Use fewer rows or terms.")
        )
    except Exception as error:
        return Failure(INTERNAL, describe_fault(error))
