"""Logging that cannot leak a cell."""

import logging
import traceback

log = logging.getLogger("lssfit")


def describe_fault(error: BaseException) -> str:
    """The class of an error and where it arose. Its message is left out: it could quote a patient's value."""
    return f"{type(error).__module__}.{type(error).__qualname__}\n{''.join(traceback.format_tb(error.__traceback__))}"
