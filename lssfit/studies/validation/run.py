"""Runs every candidate on every fold, and scores them all on the same rows."""

import importlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lssfit.errors import DataError, LssfitError, Notice, listed, quoted
from lssfit.formula.codings import Levels
from lssfit.formula.rows import Rows
from lssfit.model.estimator_spec import Forest
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import identify
from lssfit.model.plan import Plan
from lssfit.model.sample import Sample, select_rows, usable_rows
from lssfit.numerics.arrays import Floats, Indices
from lssfit.numerics.threads import one_blas_thread
from lssfit.progress import Report, unreported
from lssfit.studies.parallel import map_on_cores
from lssfit.studies.validation import forecasts
from lssfit.studies.validation.folds import Fold, groups_of, make_folds
from lssfit.studies.validation.forecasts import Forecast
from lssfit.studies.validation.planning import Planned
from lssfit.studies.validation.scoring import Scored, result_of
from lssfit.studies.validation.spec import CandidateResult, Unscored, Validation
from lssfit.tables.table import Table

_SECONDS_WORTH_A_FORK = 0.1
_SMALL_FOLD = 20


@dataclass(frozen=True)
class Prepared:
    samples: list[Sample]  # for each candidate, all of the same rows
    folds: list[Fold]
    separate: Table | None
    warnings: list[Notice]

    def test_table(self, fold: Fold) -> Table:
        return self.separate or self.samples[0].rows.table.take(np.flatnonzero(fold.assignment == fold.number))

    def training_rows(self, fold: Fold) -> Indices:
        return np.flatnonzero(fold.assignment != fold.number)


@np.errstate(all="ignore")
def prepare(planned: Planned, table: Table, separate: Table | None) -> Prepared:
    """Raises what the rows show to be wrong."""
    spec, samples = planned.spec, []
    for candidate, own in zip(spec.candidates, planned.plans, strict=True):
        try:
            samples.append(select_rows(own, table))
        except LssfitError as error:
            raise error.prefixed(f"For {quoted(candidate.name)}:") from None
    rows, warnings = samples[0].rows, list(samples[0].warnings)
    if len({identify(own).measure for own, kind in zip(samples, spec.candidates, strict=True) if kind.model}) > 1:
        message = (
            "Some models give densities and others probabilities, so do not compare their log scores or deviances."
        )
        warnings.append(Notice(code="log_scores_not_comparable", message=f"{message} Give them the same `resolution`."))
    if separate is None:
        return Prepared(samples, make_folds(spec, rows), None, warnings)
    try:
        test, notices, _ = usable_rows(planned.plans[0], separate)
    except LssfitError as error:
        raise error.prefixed("In the table to test on:") from None
    if spec.group is not None:
        known = Levels.of(rows, spec.group).codes(test)
        test.reject(
            known >= 0,
            "invalid_folds",
            lambda _: f"of the table to test on has a {quoted(str(spec.group))} that is also fitted to.",
        )
    warnings += [
        Notice(code=own.code, message=f"In the table to test on, {own.message}")
        for own in notices
        if own.code == "rows_dropped"
    ]
    return Prepared(samples, [Fold(1, "test", np.ones(rows.count, dtype=np.intp), 0)], test.table, warnings)


@np.errstate(all="ignore")
def validate(
    planned: Planned, table: Table, separate: Table | None, cores: int, report: Report = unreported
) -> Validation:
    spec, prepared = planned.spec, prepare(planned, table, separate)
    count, groups = prepared.samples[0].rows.count, groups_of(spec, prepared.samples[0].rows)
    if any(own.learner or (own.model and isinstance(own.model.estimator, Forest)) for own in spec.candidates):
        importlib.import_module("lssfit.studies.validation.learners")  # Once, and not in each fork.
    warm = len(prepared.folds) > 2
    entrants = zip(spec.candidates, planned.plans, prepared.samples, strict=True)
    starts = [_start(own, sample) if warm and kind.model else None for kind, own, sample in entrants]

    def forecast(item: tuple[Fold, int]) -> Forecast | LssfitError:
        fold, k = item
        rows, test, plan = prepared.training_rows(fold), Rows(prepared.test_table(fold)), planned.plans[k]
        try:
            with one_blas_thread():
                if learner := spec.candidates[k].learner:
                    return forecasts.of_learner(
                        learner, plan, prepared.samples[k].take(rows), test, groups[rows], spec.seed
                    )
                near = (start := starts[k]) and {
                    name: own[rows] if own.size > 1 else own for name, own in start.items()
                }
                return forecasts.of_model(plan, prepared.samples[k].take(rows), test, spec.level, near)
        except LssfitError as error:
            return error.with_traceback(None)

    width, items = len(spec.candidates), [(fold, k) for fold in prepared.folds for k in range(len(spec.candidates))]
    made = map_on_cores(forecast, items, cores if planned.seconds(count) > _SECONDS_WORTH_A_FORK else 1, report)
    if all(isinstance(own, LssfitError) for own in made) and isinstance(first := made[0], LssfitError):
        raise first.prefixed(f"No candidate could be fitted. For {quoted(spec.candidates[0].name)}:")
    by_fold = [
        Scored.of(planned.plans[0], fold, Rows(prepared.test_table(fold)), made[j * width : (j + 1) * width])
        for j, fold in enumerate(prepared.folds)
    ]
    errors, sizes = [error for own in by_fold for error in own.errors], [own.y.size for own in by_fold if own.y.size]
    if not sizes:
        raise DataError("no_rows", f"No test row could be scored by every candidate. {errors[0].detail}")
    unscored = Counter(own.code for own in errors)
    results = [result_of(own.name, k, by_fold, spec.repeats) for k, own in enumerate(spec.candidates)]
    return Validation(
        candidates=results,
        n=count,
        unscored=[Unscored(code=code, rows=rows) for code, rows in unscored.items()],
        warnings=[
            *prepared.warnings,
            *_uneven(sizes),
            *_doubts(results, [made[k::width] for k in range(width)], unscored),
        ],
    )


def _start(plan: Plan, sample: Sample) -> dict[str, Floats] | None:
    """A fit to all the rows only says where each fold's own search begins."""
    with suppress(LssfitError):
        return None if plan.mixture or plan.spec.estimator or plan.is_adaptive else fit_sample(plan, sample).as_start()
    return None


def _uneven(sizes: list[int]) -> Iterator[Notice]:
    if len(sizes) > 1 and (min(sizes) < _SMALL_FOLD or max(sizes) > 2 * min(sizes)):
        message = f"The folds have from {min(sizes):,} to {max(sizes):,} rows, so a mean over them can mislead."
        yield Notice(code="small_or_uneven_folds", message=f"{message} Use `pooled`.")


def _doubts(
    results: list[CandidateResult], made: list[list[Forecast | LssfitError]], unscored: Counter[str]
) -> Iterator[Notice]:
    if unscored:
        causes = listed([f"{rows:,} for {code}" for code, rows in unscored.items()])
        yield Notice(
            code="rows_unscored",
            message=f"Test rows that some candidate could not score were left out for all: {causes}.",
        )
    for result, own in zip(results, made, strict=True):
        name, good = quoted(result.name), [each for each in own if isinstance(each, Forecast)]
        if failed := sum(each.failure is not None for each in result.folds):
            yield Notice(
                code="candidate_failed",
                message=f"{name} could not be fitted in {failed} of {len(own)} folds, so it has no overall scores.",
            )
        if rows := sum(each.without_mean for each in good):
            yield Notice(
                code="no_moment", message=f"{name} has no mean in {rows:,} rows, where its forecast is the median."
            )
        if rows := sum(int(np.isinf(each.values[:, 1]).sum()) for each in good):
            yield Notice(
                code="impossible_response",
                message=f"{name} finds {rows:,} test responses impossible, so its log score is infinite.",
            )
