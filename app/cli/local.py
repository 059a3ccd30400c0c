"""What `lssfit fit` and `lssfit predict` share: their table, and their ways to end."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from app.cli.fields import request_from
from app.cli.terminal import say
from lssfit.errors import FitError, LssfitError, SpecError
from lssfit.tables.files import ReadOptions, read_file
from lssfit.tables.table import Table


def data_path(options: Namespace) -> Path:
    return Path("/dev/stdin") if options.data == Path("-") else options.data


def read_data(options: Namespace) -> Table:
    _spare_pandas()
    reading = request_from(ReadOptions, options)
    content = sys.stdin.buffer.read() if options.data == Path("-") else options.data.read_bytes()
    return read_file(content, reading)[0]


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _spare_pandas() -> None:
    """Arrow looks for pandas once, at its first array, and importing it would take a sixth of a small fit's time."""
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)


@contextmanager
def exit_codes() -> Iterator[None]:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no draft of a file stays
    try:
        yield
        sys.stdout.flush()
    except LssfitError as error:
        say(error.detail)
        sys.exit(2 if isinstance(error, SpecError) else 3 if isinstance(error, FitError) else 1)
    except OSError as error:
        if error.filename is None:  # Python would try to flush it again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(141)
        say(f"cannot use {error.filename or 'a standard stream'}: {error.strerror}.")
        sys.exit(1)
