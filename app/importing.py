"""Makes large imports quicker."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What they make is never freed, so the collector need not walk it: not meanwhile, not later, and not at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
