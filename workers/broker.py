"""Celery on Redis. A message is a job's id, and wakes a worker that has room.

The worker then takes the job whose turn it is, from the database: a broker's first in, first out could not be fair
between tenants. So a message may be lost or repeated, and is acknowledged early.
"""

import queue
import ssl
import threading
from contextlib import suppress

from celery import Celery

from app.repeating import repeating
from app.settings import Settings
from app.store.heartbeats import Heartbeats
from workers.bell import Bell

_QUEUE, _TASK = "lssfit", "lssfit.job_queued"
_MOST_UNSENT = 100


def _celery(url: str, **transport: object) -> Celery:
    celery = Celery("lssfit", set_as_current=False, fixups=[])
    celery.conf.update(
        # Not broker_url, which another program's CELERY_BROKER_URL would override.
        broker_read_url=url,
        broker_write_url=url,
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.startswith("rediss:") else None,
        broker_transport_options={"socket_connect_timeout": 1, "socket_keepalive": True, **transport},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        task_default_queue=_QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return celery


class Publisher:
    """Sends from a thread of its own, so that a frozen broker holds up no request."""

    def __init__(self, url: str, heartbeats: Heartbeats) -> None:
        self._celery = _celery(url, socket_timeout=1, max_retries=0)
        self._heartbeats = heartbeats
        self._unsent: queue.Queue[str] = queue.Queue(_MOST_UNSENT)

    def start(self) -> None:
        repeating("publishing to the broker", self._send, threading.Event())

    def publish(self, job_id: str) -> None:
        with suppress(queue.Full):
            self._unsent.put_nowait(job_id)

    def warm_processes(self) -> int:
        return self._heartbeats.warm_processes()

    def obstacle(self) -> str | None:
        if not self.warm_processes():
            return "No worker has a warm compute process. Start `lssfit worker`."
        try:
            with self._celery.connection_for_write() as connection:
                connection.default_channel.client.ping()
        except Exception:
            return "The broker does not answer, or refuses the password, so jobs start late."
        return None

    def _send(self) -> None:
        job_id = self._unsent.get()
        self._celery.send_task(_TASK, [job_id], task_id=job_id, ignore_result=True)


def consume(settings: Settings, bell: Bell, draining: threading.Event) -> None:
    """Runs Celery's worker in a thread. Signals and logging stay with this program."""
    assert settings.broker_url
    celery = _celery(settings.broker_url, socket_timeout=10)

    def job_queued(job_id: str) -> None:
        bell.ring()
        # While the one task of a solo pool runs, the next message goes to another worker.
        bell.wait_for_room(settings.poll_seconds)
        if draining.is_set():
            threading.Event().wait()

    celery.set_default()  # The worker looks its tasks up there.
    celery.task(job_queued, name=_TASK, shared=False)
    options = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    repeating(
        "consuming from the broker",
        lambda: celery.WorkController(pool_cls="solo", concurrency=1, **options).start(),
        draining,
        pause=1,
    )
