"""Ends the waits on a PostgreSQL server that has frozen. Its machine still acknowledges packets, so TCP never would."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg.pq import TransactionStatus

LOOK_SECONDS = 2


class Watchdog:
    def __init__(self, connect: Callable[[], psycopg.Connection[Any]]) -> None:
        self._connect = connect
        self._connections: WeakSet[psycopg.Connection[Any]] = WeakSet()
        self._were_waiting: set[int] = set()

    def watch(self, connection: psycopg.Connection[Any], _record: object) -> None:
        self._connections.add(connection)

    def look(self) -> None:
        """A long statement is left alone for as long as the server takes a new connection."""
        waiting = {id(own) for own in self._waiting()}
        stalled, self._were_waiting = waiting & self._were_waiting, waiting
        try:
            if stalled:
                self._connect().close()
        except psycopg.errors.ConnectionTimeout:
            for connection in self._waiting():
                with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(connection.fileno())) as own:
                    own.shutdown(socket.SHUT_RDWR)
            raise

    def _waiting(self) -> list[psycopg.Connection[Any]]:
        return [own for own in self._connections.copy() if own.info.transaction_status == TransactionStatus.ACTIVE]
