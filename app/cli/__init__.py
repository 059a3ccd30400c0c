"""The `lssfit` command. Until a subcommand runs, it imports nothing slow."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from app.cli.options import add_settings, settings_from
from app.importing import lasting_imports
from app.settings import Place, Settings
from lssfit.version import VERSION

_AddCommand = Callable[..., argparse.ArgumentParser]
_LOCAL = (
    ("fit", "fitting.fit", "fit a model to a file, with no server"),
    ("predict", "predicting.predict", "score the rows of a file with a saved model"),
)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = _parser(sys.argv[1:2]).parse_args()
    try:
        with lasting_imports():
            handler = _handler(options)
        if "data_dir" in options:
            handler(settings_from(options), options)
        else:
            handler(options)
    except KeyboardInterrupt:
        sys.exit(130)


def _handler(options: argparse.Namespace) -> Callable[..., None]:
    module, function = options.handler.split(".")
    return getattr(import_module(f"app.cli.{module}"), function)


def _parser(first_word: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("lssfit", description="Distributional regression, of a file or as a service.")
    parser.add_argument("--version", action="version", version=VERSION)
    add = parser.add_subparsers(required=True, metavar="COMMAND").add_parser
    for name, handler, purpose in _LOCAL:
        local = _plain_command(add, name, handler, purpose)
        if first_word == [name]:  # Their options come from the request's fields, which take a while to import.
            getattr(import_module("app.cli.local_options"), name)(local)
    _command(add, "serve", "serving.serve", "serve the API; without a broker, run its jobs too", Settings())
    _command(add, "worker", "serving.worker", "run the jobs of a database and a broker", Settings(port=0))

    add_to_keys = add("keys", help="make, list and revoke API keys").add_subparsers(required=True).add_parser
    create = _command(add_to_keys, "create", "keys.create", "make a key, and print it this once")
    create.add_argument("tenant", help="whose objects it reaches; those stored while no key existed are `default`'s")
    create.add_argument("--name", default="", help="who or what will use it")
    create.add_argument("--score-only", action="store_true", help="let it score rows, and reach no other data")
    _command(add_to_keys, "list", "keys.show", "list the keys")
    _command(add_to_keys, "revoke", "keys.revoke", "end a key's use").add_argument("id", help="from `lssfit keys list`")

    audit = _command(add, "audit", "records.audit", "print the audit trail as JSON lines, oldest first")
    audit.add_argument("--tenant", help="only this tenant's events")
    audit.add_argument("--object-id", help="only this object's events")
    _command(add, "backup", "records.back_up", "copy everything to a new file").add_argument("file", type=Path)
    _command(add, "restore", "records.restore", "fill a new database from a backup").add_argument("file", type=Path)
    return parser


def _command(
    add: _AddCommand, name: str, handler: str, purpose: str, defaults: Place | None = None
) -> argparse.ArgumentParser:
    parser = _plain_command(add, name, handler, purpose)
    add_settings(parser, defaults or Place())
    return parser


def _plain_command(add: _AddCommand, name: str, handler: str, purpose: str) -> argparse.ArgumentParser:
    parser = add(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False)
    parser.set_defaults(handler=handler)
    return parser
