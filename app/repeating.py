"""A background thread that repeats a step, whatever the step raises."""

import threading
from collections.abc import Callable

from app.logs import Outage

_SECONDS_AFTER_FAULT = 0.5


def repeating(activity: str, step: Callable[[], None], until: threading.Event, pause: float = 0) -> threading.Thread:
    def repeat() -> None:
        outage = Outage(activity)
        while not until.is_set():
            try:
                step()
            except Exception as error:
                outage.failed(error)
                until.wait(_SECONDS_AFTER_FAULT)
            else:
                outage.worked()
                until.wait(pause)

    thread = threading.Thread(target=repeat, name=activity, daemon=True)
    thread.start()
    return thread
