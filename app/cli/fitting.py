"""`lssfit fit`."""

from argparse import Namespace

import orjson

from app.cli.fields import request_from
from app.cli.local import data_path, exit_codes, read_data
from app.cli.local_options import PARAMETERS
from app.cli.outputs import check_outputs, write_output
from app.cli.summaries import fit_text, ranking_text
from app.cli.terminal import progress_bar
from lssfit.diagnostics.checking import fit_and_check
from lssfit.errors import SpecError
from lssfit.model.fitted import reunited
from lssfit.model.plan import plan
from lssfit.model.spec import ModelSpec
from lssfit.model.stored import StoredModel
from lssfit.studies.candidates import SearchSpec, plan_candidates
from lssfit.studies.family_search import Ranking, rank_families
from lssfit.tables.table import Table


def fit(options: Namespace) -> None:
    with exit_codes():
        spec, cores = _spec(options), max(options.cores, 1)
        outputs = [own for own in (options.model, options.report) if own]
        check_outputs(outputs, [data_path(options)], force=options.force)
        table, ranking = read_data(options), None
        with progress_bar("Fitting") as report:
            if isinstance(spec, SearchSpec):
                ranking = rank_families(plan_candidates(spec, table.types), table, cores, report)
                model = ranking.best
            else:
                model = fit_and_check(plan(spec, table.types), table, cores, report)
        try:  # The files come first, since whatever reads the summary may hang up.
            if options.model:
                write_output(options.model, model.model_dump_json().encode(), force=options.force)
            if options.report:
                write_output(options.report, _report(model, table).encode(), force=options.force)
        finally:
            print(_as_json(model, ranking) if options.json else _as_text(model, ranking), flush=True)


def _spec(options: Namespace) -> ModelSpec | SearchSpec:
    formulas = {name: text for name in PARAMETERS if (text := getattr(options, name)) is not None}
    if options.families or (options.family is None and "families" not in (options.mixture or ())):
        return request_from(SearchSpec, options, formulas=formulas)
    if options.penalty is not None:
        raise SpecError("invalid_request", "--penalty ranks families. Leave it out, or give --families.")
    return request_from(ModelSpec, options, formulas=formulas)


def _report(model: StoredModel, table: Table) -> str:
    from lssfit.plots.report import report  # noqa: PLC0415 - only a report needs these
    from lssfit.plots.subject import Subject  # noqa: PLC0415

    return report(Subject(model, reunited(model, table, table.types)))


def _as_text(model: StoredModel, ranking: Ranking | None) -> str:
    return f"{ranking_text(ranking)}\n\n{fit_text(model)}" if ranking else fit_text(model)


def _as_json(model: StoredModel, ranking: Ranking | None) -> str:
    document = model.summary.model_dump()
    if ranking:
        document["ranking"] = [own.model_dump() for own in ranking.ranked]
        document["failures"] = [
            {"name": name, "error": {"code": error.code, "detail": error.detail}}
            for name, error in ranking.failures.items()
        ]
    return orjson.dumps(document, option=orjson.OPT_INDENT_2).decode()
