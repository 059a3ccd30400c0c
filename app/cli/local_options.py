"""The options of `lssfit fit` and `lssfit predict`, which need no service."""

import argparse
import os
from pathlib import Path

from app.cli.fields import Pairs, add_fields
from lssfit.model.spec import ModelSpec
from lssfit.tables.options import ReadOptions

PARAMETERS = ("mu", "sigma", "nu", "tau")


def fit(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --mu FORMULA [--family FAMILY] [options]"
    _add_data(parser)
    model = parser.add_argument_group("the model", "Each option that takes NAME=VALUE also takes a JSON object.")
    model.add_argument("--mu", required=True, metavar="FORMULA", help="With the response, as in 'bmi ~ pb(age)'.")
    for name in PARAMETERS[1:]:
        model.add_argument(f"--{name}", metavar="FORMULA", help="As in '~ age'. Left out, it is constant.")
    either = model.add_mutually_exclusive_group()
    either.add_argument("--family", help="Such as NO or BCTo. Left out, all that suit the response are ranked.")
    either.add_argument("--families", nargs="+", action="extend", metavar="FAMILY", help="Rank only these.")
    model.add_argument("--penalty", help="For each df, in the ranking. Left out it is 2, which gives AIC.")
    add_fields(model, ModelSpec, besides=("family", "formulas"))
    model.add_argument("--cores", type=int, default=os.cpu_count() or 1, help="How many to use. Left out, all.")

    output = parser.add_argument_group("output")
    output.add_argument("--model", type=Path, metavar="FILE", help="Save the model as JSON, for `lssfit predict`.")
    output.add_argument("--report", type=Path, metavar="FILE", help="Save the report, with its plots, as HTML.")
    output.add_argument("--json", action="store_true", help="Print the summary as JSON.")
    _add_force(output)


def predict(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL DATA [options]"
    parser.add_argument("model", type=Path, metavar="MODEL", help="From `lssfit fit --model`, or a service's export.")
    _add_data(parser)
    asked = parser.add_argument_group("the answers")
    for name, letter, purpose in (("quantiles", "P", "Such as 0.03 0.5 0.97."), ("cdf-at", "T", "Gives P(Y <= T).")):
        asked.add_argument(
            f"--{name}", type=float, nargs="+", action="extend", default=[], metavar=letter, help=purpose
        )
    asked.add_argument("--extrapolate", action="store_true", help="Continue smooths as lines beyond the training data.")
    asked.add_argument("--confidence", type=float, metavar="LEVEL", help="Such as 0.95, for confidence intervals.")
    asked.add_argument("--staging", nargs="+", action=Pairs, metavar="JSON", help="A mixture's cut-offs and labels.")

    output = parser.add_argument_group("output")
    output.add_argument("--keep", nargs="*", metavar="COLUMN", help="Those to put before the answers. Left out, all.")
    output.add_argument(
        "--output", type=Path, metavar="FILE", help="A .csv or .parquet file. Left out, CSV is printed."
    )
    _add_force(output)


def _add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="CSV, xlsx, Parquet or JSON; - for standard input.")
    add_fields(parser.add_argument_group("reading the table", ReadOptions.__doc__), ReadOptions)


def _add_force(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--force", action="store_true", help="Replace files that exist, but never an input.")
