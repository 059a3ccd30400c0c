"""All that the API knows of the workers."""

from typing import Protocol


class Dispatcher(Protocol):
    def publish(self, job_id: str) -> None:
        """Tells a worker about a job that has been committed. It never blocks, and the message may be lost."""

    def warm_processes(self) -> int: ...

    def obstacle(self) -> str | None:
        """Why a quick job would not start at once, if that is so."""
