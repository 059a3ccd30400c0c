"""`lssfit predict`."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Literal

from app.cli.local import data_path, exit_codes, read_data
from app.cli.outputs import check_outputs, write_output
from app.cli.terminal import progress_bar, say
from lssfit.api.inputs import validated
from lssfit.errors import DataError, SpecError
from lssfit.formula.syntax import Name
from lssfit.formula.variables import check_columns
from lssfit.model.predict import Scorer
from lssfit.model.predictions import Asked
from lssfit.model.staging import Staging
from lssfit.model.stored import StoredModel
from lssfit.numerics.threads import using_cores
from lssfit.portable import read_file
from lssfit.tables.delimited import decode
from lssfit.tables.files import write_file


def predict(options: Namespace) -> None:
    with exit_codes():
        kind = _format(options.output)
        staging = None if options.staging is None else validated(Staging, **options.staging)
        asked = Asked(options.quantiles, options.cdf_at, options.extrapolate, options.confidence, staging)
        outputs = [options.output] if options.output else []
        check_outputs(outputs, [options.model, data_path(options)], force=options.force)
        scorer = Scorer(read_file(decode(options.model.read_bytes()), StoredModel))
        table = read_data(options)
        kept = list(table.columns) if options.keep is None else options.keep
        for name in (*scorer.model.fixed_covariates, *kept):
            check_columns(Name(name), table.types)
        with progress_bar("Scoring") as report, using_cores(os.cpu_count() or 1):
            found = scorer.score(table.with_only(scorer.columns), asked, report=report)
        if errors := found.errors:
            first = errors[min(errors)].detail
            if len(errors) == table.rows:
                raise DataError("no_rows", f"No row could be scored. {first}")
            say(f"{len(errors):,} of {table.rows:,} rows could not be scored: see the column `error`. {first}")
        content = write_file(found.to_arrow(table.with_only(kept)), kind)
        if options.output:
            write_output(options.output, content, force=options.force)
        else:
            sys.stdout.buffer.write(content)


def _format(output: Path | None) -> Literal["csv", "parquet"]:
    suffix = output.suffix.lower() if output else ".csv"
    if suffix not in (".csv", ".parquet"):
        raise SpecError("invalid_request", "--output must end in .csv or .parquet.")
    return "csv" if suffix == ".csv" else "parquet"
