"""Settings from options and the environment."""

import argparse
import difflib
import os
import re
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any, Literal, get_args, get_origin

from app.settings import Place, Settings
from lssfit.limits import DEEPEST_NESTING

_RANGES = {"port": (0, 65_535), "max_formula_nesting": (2, DEEPEST_NESTING), "lease_seconds": (2, 86_400)}
_FROM_KUBERNETES = re.compile(r"_SERVICE_|_PORT(_|$)")  # It names these after any service called lssfit.
_POSITIVE = (1e-9, 1e9)


def add_settings(parser: argparse.ArgumentParser, defaults: Place) -> None:
    group = parser.add_argument_group("settings", "Each is also an environment variable, such as LSSFIT_DATA_DIR.")
    for setting in fields(defaults):
        kind, purpose = get_args(setting.type)
        default = getattr(defaults, setting.name)
        group.add_argument(
            f"--{setting.name.replace('_', '-')}",
            type=_converter(setting.name, kind),
            default=os.environ.get(_variable(setting.name)) or default,
            metavar=setting.name.rpartition("_")[2].upper(),
            help=purpose + ("" if default is None else f" ({default})"),  # Not the environment's, with its passwords.
        )


def settings_from(options: argparse.Namespace) -> Settings:
    names = {setting.name for setting in fields(Settings)}
    variables = [_variable(name) for name in names]
    for given in os.environ.keys() - variables:  # A slip of the pen must not leave retention off.
        if given.startswith("LSSFIT_") and not _FROM_KUBERNETES.search(given):
            meant = difflib.get_close_matches(given, variables, n=1, cutoff=0)
            sys.exit(f"lssfit: {given} is not a setting. Did you mean {meant[0]}?")
    return Settings(**{name: value for name, value in vars(options).items() if name in names})


def _variable(name: str) -> str:
    return f"LSSFIT_{name.upper()}"


def _converter(name: str, kind: Any) -> Callable[[str], object]:
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    base = (get_args(kind) or [kind])[0]
    lowest, highest = _RANGES.get(name, _POSITIVE)

    def choice(text: str) -> str:
        if text.lower() not in choices:
            raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(choices)}")
        return text.lower()

    def number(text: str) -> object:
        try:
            if lowest <= (value := base(text)) <= highest:
                return value
        except ValueError:
            pass
        bounds = f"from {lowest} to {highest}" if name in _RANGES else "above 0, and at most a billion"
        raise argparse.ArgumentTypeError(f"{text!r} is not a {'whole ' * (base is int)}number {bounds}")

    return choice if choices else number if base in (int, float) else base
