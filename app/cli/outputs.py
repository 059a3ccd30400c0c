"""Files that appear whole or not at all, and never in the place of one that is still wanted."""

import os
import secrets
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from lssfit.errors import LssfitError


class OutputError(LssfitError):
    def __init__(self, detail: str) -> None:
        super().__init__("unusable_output", detail)


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path], *, force: bool) -> None:
    """Before the work, so that a slip costs none of it."""
    for first, second in combinations(outputs, 2):
        if _same(first, second):
            raise OutputError(f"{first} is named for two outputs. Give each its own file.")
    for path in outputs:
        if any(_same(path, own) for own in inputs):
            raise OutputError(f"{path} is an input, and is never overwritten. Choose another name.")
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is a folder or a device. Name a file.")
        if os.path.lexists(path) and not force:
            raise OutputError(f"{path} exists. Choose another name, or replace it with --force.")
        folder = _real(path).parent
        if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
            raise OutputError(f"{path} cannot be written: its folder is missing or read-only.")


def write_output(path: Path, content: bytes, *, force: bool) -> None:
    target = _real(path)
    draft = target.with_name(f".lssfit-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            if target.exists():  # Whoever could not read the old file cannot read the new.
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not force:
            target.touch(exist_ok=False)  # One may have appeared during the work.
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else _real(first) == _real(second)
