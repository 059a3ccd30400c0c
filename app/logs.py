"""Logs as JSON lines that cannot leak a cell: a line has a fixed event name, and ids and numbers beside it."""

import logging
import sys
import threading
import traceback
from datetime import UTC, datetime

import orjson

_log = logging.getLogger("lssfit")
_SEE_ONLY_IDS = ("celery", "kombu")


def log(level: int, event: str, **fields: object) -> None:
    _log.log(level, event, extra={"fields": fields})


def describe_fault(error: BaseException) -> dict[str, object]:
    """The class of an error and where it arose. Its message is left out: it could quote a patient's value."""
    cause = getattr(error, "orig", None)
    frames = traceback.walk_tb(error.__traceback__)
    return {
        "error": f"{type(error).__module__}.{type(error).__qualname__}",
        "sqlstate": getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None),
        "traceback": [f"{frame.f_code.co_filename}:{line} {frame.f_code.co_name}" for frame, line in frames],
    }


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
        }
        if record.name == _log.name:
            line |= {"event": record.msg, **vars(record)["fields"]}
        else:  # A library's message may quote what it was given.
            line |= {"event": "library", "logger": record.name, "source": f"{record.pathname}:{record.lineno}"}
            if record.name.partition(".")[0] in _SEE_ONLY_IDS:
                line["message"] = record.getMessage()
            if record.exc_info and record.exc_info[1]:
                line |= describe_fault(record.exc_info[1])
        return orjson.dumps({name: value for name, value in line.items() if value is not None}).decode()


def start_logging(level: str) -> None:
    """Takes over standard error, for warnings and uncaught exceptions too."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    _log.setLevel(level.upper())
    sys.excepthook = lambda _kind, error, _traceback: _log_crash(error)
    threading.excepthook = lambda raised: _log_crash(raised.exc_value)
    sys.unraisablehook = lambda raised: _log_crash(raised.exc_value)


def _log_crash(error: BaseException | None) -> None:
    log(logging.ERROR, "uncaught_exception", **(describe_fault(error) if error else {}))


class Outage:
    """Logs when something that is tried again and again starts to fail, and when it stops failing."""

    def __init__(self, activity: str) -> None:
        self._activity = activity
        self._failure: type[BaseException] | None = None

    def failed(self, error: BaseException) -> None:
        if type(error) is not self._failure:
            log(logging.ERROR, "failing", activity=self._activity, **describe_fault(error))
        self._failure = type(error)

    def worked(self) -> None:
        if self._failure:
            log(logging.INFO, "recovered", activity=self._activity)
        self._failure = None
