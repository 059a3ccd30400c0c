"""Stepwise choice of terms by GAIC."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

from lssfit.diagnostics.checking import checked
from lssfit.errors import LssfitError, Notice, Plain, SpecError, listed, quoted, suggestion
from lssfit.formula.variables import SPLINES, Formula
from lssfit.limits import DEFAULT_LIMITS, Limits
from lssfit.model.effort import likely_seconds
from lssfit.model.estimators.planning import require_likelihood
from lssfit.model.fit import fit_sample
from lssfit.model.fitted import Fitted
from lssfit.model.plan import Plan, plan, read_formula
from lssfit.model.sample import select_rows
from lssfit.model.spec import ModelSpec
from lssfit.model.stored import StoredModel
from lssfit.progress import Report, part_of, unreported
from lssfit.studies.refits import Neighbourhood, Refit
from lssfit.studies.terms import Move, Scope, Term, replanned, term_name
from lssfit.tables.table import ColumnType, Table

Penalty = Annotated[FiniteFloat, Field(ge=0, le=1e9)]
State = tuple[tuple[Term, ...], ...]  # the terms of each parameter that has a scope
_MOST_TERMS = 500
_SAME_FIT = 0.05
_FOR_A_SMOOTH = 0.05
_LEAST_GAIN = 1e-3  # Less is the solver's tolerance.


class SelectionSpec(ModelSpec):
    scope: dict[str, str] = Field(min_length=1)
    """By parameter, the largest formula. Other parameters stay as they are. With `pb(x)`, a plain `x` is tried too."""

    keep: dict[str, str] = Field(default_factory=dict)
    """By parameter, terms of the start that are never dropped."""

    direction: Literal["both", "forward", "backward"] = "both"
    penalty: Penalty = 2
    """The chosen model has the least deviance + penalty × df. 2 gives AIC, and log n gives BIC."""

    penalties: list[Penalty] = Field(default_factory=list, max_length=20)
    """Further ones, for a table of the terms that each chooses."""


class Step(Plain):
    parameter: str | None
    """Null for the start."""

    added: str | None
    dropped: str | None
    deviance: float
    df: float
    gaic: float


class Choice(Plain):
    penalty: float
    terms: dict[str, list[str]]
    formulas: dict[str, str]
    deviance: float
    df: float
    gaic: float


@dataclass(frozen=True)
class Selection:
    model: StoredModel
    steps: list[Step]
    by_penalty: list[Choice]


@dataclass(frozen=True)
class Planned:
    spec: SelectionSpec
    start: Plan
    scopes: dict[str, Scope]
    types: Mapping[str, ColumnType]

    @property
    def everything(self) -> Plan:
        """It has every term, and so reads every row as some candidate will. It may not be fit to be fitted."""
        largest = {name: replace(self.start.formulas[name], terms=own.terms) for name, own in self.scopes.items()}
        return replace(self.start, formulas=self.start.formulas | largest)

    def seconds(self, rows: int) -> float:
        fits = sum(len(own.terms) ** 2 for own in self.scopes.values()) * (1 + len(self.spec.penalties))
        return fits * likely_seconds(self.everything, rows) / 4


def plan_selection(spec: SelectionSpec, types: Mapping[str, ColumnType], limits: Limits = DEFAULT_LIMITS) -> Planned:
    require_likelihood(spec, "Stepwise selection")
    start = plan(ModelSpec(**{name: getattr(spec, name) for name in ModelSpec.model_fields}), types, limits)
    for field, known in (("scope", start.formulas), ("keep", spec.scope)):
        for name in (name for name in getattr(spec, field) if name not in known):
            kind = "estimated" if field == "scope" else "in `scope`"
            detail = f"`{field}` names {quoted(name)}, which is not a parameter that is {kind}."
            raise SpecError("unknown_parameter", f"{detail} {suggestion(name, known)}")

    def read(name: str, text: str) -> Formula:
        return read_formula(name, text, start.spec, start.response, types, limits)

    scopes = {}
    for name, formula in ((name, own) for name, own in start.formulas.items() if name in spec.scope):
        kept, largest = read(name, spec.keep.get(name, "~ 1")), read(name, spec.scope[name])
        offsets = [own for own in largest.terms if own[0].kind == "offset"]
        for term in (own for own in (*kept.terms, *offsets) if set(own) not in map(set, formula.terms)):
            detail = f"{quoted(term_name(term))} is to be in every candidate, but the formula for {name} lacks it."
            raise SpecError("invalid_term", f"{detail} Add it there.")
        scopes[name] = Scope.of(formula, largest, kept)
    if sum(len(own.terms) for own in scopes.values()) > _MOST_TERMS:
        raise SpecError("formula_too_large", f"`scope` has more than {_MOST_TERMS} terms, the limit.")
    if spec.direction == "backward" and not any(start.formulas[name].terms for name in scopes):
        raise SpecError("invalid_request", "A backward search starts from `formulas`, which have no terms to drop.")
    planned = Planned(spec, start, scopes, types)
    return replace(planned, start=replace(start, also_complete=tuple(planned.everything.columns)))


def select(planned: Planned, table: Table, cores: int, report: Report = unreported) -> Selection:
    walk, spec = _Walk(planned, table, cores), planned.spec
    penalties = list(dict.fromkeys([spec.penalty, *spec.penalties]))
    found = {
        own: walk.run(own, part_of(report, k / len(penalties), (k + 1) / len(penalties)))
        for k, own in enumerate(penalties)
    }
    state, steps, reached = found[spec.penalty]
    fitted = _afresh(walk.plan(state), reached.fitted, spec.penalty)
    model = checked(fitted, cores)
    summary = model.summary.model_copy(update={"warnings": [*model.summary.warnings, *walk.warnings()]})
    choices = [walk.choice(own, found[own][0]) for own in sorted(penalties)]
    return Selection(model.model_copy(update={"summary": summary}), steps, choices)


def _afresh(chosen: Plan, reached: Fitted, penalty: float) -> Fitted:
    """From its own starts, so that the same formulas give the same model elsewhere; unless that ends lower."""
    try:
        fresh = fit_sample(chosen, reached.sample)
    except LssfitError:
        return reached
    return fresh if Refit.of(fresh).gaic(penalty) < Refit.of(reached).gaic(penalty) + _SAME_FIT else reached


class _Walk:
    def __init__(self, planned: Planned, table: Table, cores: int) -> None:
        self._planned, self._cores, self._names = planned, cores, list(planned.scopes)
        self.sample = select_rows(planned.everything, table)
        self._first: State = tuple(planned.start.formulas[name].terms for name in self._names)
        self._start = Neighbourhood(self.plan(self._first), self.sample)
        self._known: dict[State, Refit | LssfitError] = {self._first: Refit.of(self._start.fitted)}
        self._failed: dict[str, str] = {}

    def plan(self, state: State) -> Plan:
        return replanned(self._planned.start, dict(zip(self._names, state, strict=True)), self._planned.types)

    def run(self, penalty: float, report: Report) -> tuple[State, list[Step], Neighbourhood]:
        state, centre, stages = self._first, self._start, list(self._stages())
        steps = [self._step(state, penalty, None, Move(None, None))]
        for done, (parameters, adding, dropping) in enumerate(stages):
            while True:
                moves = self._moves(state, parameters, adding=adding, dropping=dropping)
                self._fit_new(moves, centre, part_of(report, done / len(stages), (done + 0.5) / len(stages)))
                merits = {own: self._merit(own, penalty) for own in moves if isinstance(self._known[own], Refit)}
                best = min(merits, key=merits.__getitem__, default=state)
                if self._merit(best, penalty) > self._merit(state, penalty) - _LEAST_GAIN:
                    break
                state, centre = best, Neighbourhood(self.plan(best), self.sample, centre)
                steps.append(self._step(state, penalty, *moves[best]))
        return state, steps, centre

    def _merit(self, state: State, penalty: float) -> float:
        """A smooth that came out straight ties with its line, and rounding must not choose between them."""
        smooths = sum(term[0].kind in SPLINES for terms in state for term in terms)
        return self._refit(state).gaic(penalty) + _FOR_A_SMOOTH * smooths

    def _stages(self) -> Iterator[tuple[list[int], bool, bool]]:
        """Forward through the parameters, back through them, and last any move of any of them."""
        direction, each = self._planned.spec.direction, list(range(len(self._names)))
        adding, dropping = direction != "backward", direction != "forward"
        yield from (([k], True, False) for k in each if adding)
        yield from (([k], False, True) for k in reversed(each) if dropping)
        yield each, adding, dropping

    def _moves(
        self, state: State, parameters: list[int], *, adding: bool, dropping: bool
    ) -> dict[State, tuple[str, Move]]:
        moves = {}
        for k in parameters:
            scope = self._planned.scopes[name := self._names[k]]
            for move in scope.moves(state[k], adding=adding, dropping=dropping):
                moves[(*state[:k], scope.after(state[k], move), *state[k + 1 :])] = name, move
        return moves

    def _fit_new(self, moves: dict[State, tuple[str, Move]], centre: Neighbourhood, report: Report) -> None:
        plans = {}
        for state in (own for own in moves if own not in self._known):
            try:
                plans[state] = self.plan(state)
            except LssfitError as error:
                self._known[state] = error
        for state, outcome in zip(plans, centre.fit(list(plans.values()), self._cores, report), strict=True):
            self._known[state], (name, move) = outcome, moves[state]
            if isinstance(outcome, LssfitError) and (term := move.added or move.dropped):
                self._failed[f"{quoted(term_name(term))} for {name}"] = outcome.code

    def _refit(self, state: State) -> Refit:
        found = self._known[state]
        assert isinstance(found, Refit)
        return found

    def _step(self, state: State, penalty: float, parameter: str | None, move: Move) -> Step:
        fit, (added, dropped) = (
            self._refit(state),
            (term_name(own) if own else None for own in (move.added, move.dropped)),
        )
        return Step(parameter=parameter, added=added, dropped=dropped, **vars(fit), gaic=fit.gaic(penalty))

    def choice(self, penalty: float, state: State) -> Choice:
        fit, terms = (
            self._refit(state),
            {name: list(map(term_name, own)) for name, own in zip(self._names, state, strict=True)},
        )
        return Choice(
            penalty=penalty, terms=terms, formulas=self.plan(state).spec.formulas, **vars(fit), gaic=fit.gaic(penalty)
        )

    def warnings(self) -> list[Notice]:
        message = (
            "The terms were chosen on these rows, so the p-values and intervals are too small. Validate the choice."
        )
        notices = [Notice(code="after_selection", message=message)]
        if self._failed:
            moves = listed([f"{move} ({code})" for move, code in self._failed.items()])
            message = f"Some moves could not be fitted, and were passed over: {moves}."
            notices.append(Notice(code="moves_failed", message=message))
        return notices
