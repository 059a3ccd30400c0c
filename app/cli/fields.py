"""An option for each field of a request, so that a new field needs no new code here."""

import argparse
import json
from collections.abc import Collection, Iterator, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from lssfit.errors import SpecError, quoted


def add_fields(group: Any, request: type[BaseModel], besides: Collection[str] = ()) -> None:
    for name, field in request.model_fields.items():
        if name in besides:
            continue
        kinds = list(_kinds(field.annotation))
        nested = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        purpose, form = field.description or "", dict[str, Any](metavar=name.rpartition("_")[2].upper())
        if nested or dict in kinds:
            names = dict.fromkeys(own for kind in nested for own in kind.model_fields)
            purpose += f" Its names are {', '.join(names)}." if names else ""
            form = {"nargs": "+", "action": Pairs, "metavar": "NAME=VALUE"}
        elif list in kinds:
            form = {"nargs": "+", "action": "extend", "metavar": "VALUE"}
        elif kinds == [bool]:
            form = {"action": argparse.BooleanOptionalAction}
        group.add_argument(_flag(name), help=purpose.replace("%", "%%"), **form)


def request_from[Request: BaseModel](request: type[Request], options: argparse.Namespace, **more: object) -> Request:
    """Numbers arrive as text, so this is not strict."""
    given = {name: value for name in request.model_fields if (value := getattr(options, name, None)) is not None}
    try:
        return request.model_validate(given | more, strict=False)
    except ValidationError as error:
        fault = error.errors()[0]
        place = [_flag(str(own)) for own in fault["loc"][:1]] + [str(own) for own in fault["loc"][1:]]
        message = fault["msg"].removeprefix("Value error, ")
        message = "There is no such name" if fault["type"] == "extra_forbidden" else message[0].upper() + message[1:]
        raise SpecError("invalid_request", f"{' '.join(place)}{': ' * bool(place)}{message}.") from None


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _kinds(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _kinds(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _kinds(member)
    elif annotation is not NoneType:
        yield origin or annotation


class Pairs(argparse.Action):
    """Takes `name=value` or a JSON object. A lone word is the `kind`, and a value may be a JSON list or object."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        found = dict(getattr(namespace, self.dest) or {})
        for name, value in self._pairs(values):
            if name in found:
                raise argparse.ArgumentError(self, f"{quoted(name)} is given twice")
            found[name] = value
        setattr(namespace, self.dest, found)

    def _pairs(self, words: Sequence[str]) -> Iterator[tuple[str, Any]]:
        for word in words:
            name, equals, value = word.partition("=")
            try:
                if word.lstrip().startswith("{"):
                    yield from json.loads(word).items()
                elif equals:
                    yield name, json.loads(value) if value.startswith(("{", "[")) else value
                elif self.dest == "estimator":
                    yield "kind", word
                else:
                    raise argparse.ArgumentError(self, f"{quoted(word)} is neither NAME=VALUE nor a JSON object")
            except ValueError, RecursionError:
                raise argparse.ArgumentError(self, f"{quoted(word)} is not valid JSON") from None
