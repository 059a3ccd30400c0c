"""The API keys, kept in memory so that a request costs no query, however many wrong keys are tried."""

import asyncio
import math
import time

from starlette.concurrency import run_in_threadpool

from app.store.keys import FRESH_SECONDS, Key, Keys, digest_of


class Keyring:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._by_digest: dict[str, Key] = {}
        self._read_at = -math.inf
        self._reading: asyncio.Future[None] | None = None
        self._required = bool(keys.all())

    async def required(self) -> bool:
        """Once a key has existed, for good."""
        if not self._required:
            await self._refresh()
        return self._required

    async def find(self, secret: bytes) -> Key | None:
        await self._refresh()
        return self._by_digest.get(digest_of(secret))

    async def _refresh(self) -> None:
        """Requests share one query, and its failure."""
        stale_before = time.monotonic() - FRESH_SECONDS
        while self._read_at < stale_before:
            if self._reading is None or self._reading.done():
                self._reading = asyncio.ensure_future(run_in_threadpool(self._read))
            await asyncio.shield(self._reading)

    def _read(self) -> None:
        began, keys = time.monotonic(), self._keys.all()
        self._required |= bool(keys)
        self._by_digest = {key.digest: key for key in keys if key.revoked_at is None}
        self._read_at = began
