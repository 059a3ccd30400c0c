"""Requests that are sent again when that may help, and never make anything twice."""

import itertools
import random
import uuid
from collections.abc import Mapping
from time import sleep
from typing import Any

import httpx2
import orjson
from pydantic import ValidationError

from lssfit.client.documents import Problem, ServiceError

_PASSING = (429, 502, 503, 504)
_LOST = (httpx2.NetworkError, httpx2.TimeoutException, httpx2.RemoteProtocolError, httpx2.ProxyError)
_LOCAL = ("127.0.0.1", "localhost", "::1")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30


class Connection:
    def __init__(self, url: str, key: str | None, retries: int, timeout: float, options: Mapping[str, Any]) -> None:
        # Rows for this machine must not go through whatever proxy the environment names.
        settings: dict[str, Any] = {"trust_env": httpx2.URL(url).host not in _LOCAL, **options}
        self.http = httpx2.Client(base_url=url, timeout=timeout, **settings)
        if key:
            self.http.headers["Authorization"] = f"Bearer {key.strip()}"
        self.retries, self.timeout = retries, timeout

    def send(
        self,
        method: str,
        path: str,
        *,
        json: Any = None,
        idempotency_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        **options: Any,
    ) -> httpx2.Response:
        headers = dict(headers or {})
        if method == "POST":
            headers["Idempotency-Key"] = idempotency_key or uuid.uuid4().hex
        if json is not None:
            headers["Content-Type"], options["content"] = "application/json", orjson.dumps(json, default=_plain)
        for attempt in itertools.count():
            pause = min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE) * random.uniform(0.5, 1)
            try:
                answer = self.http.request(method, path, headers=headers, **options)
            except _LOST as error:
                if attempt >= self.retries:
                    detail = f"The service at {self.http.base_url.netloc.decode()} did not answer: {error}"
                    raise ServiceError(Problem(status=0, code="unreachable", detail=detail)) from error
            else:
                deleted_before = attempt and (method, answer.status_code) == ("DELETE", 404)
                if answer.is_success or deleted_before:
                    break
                if attempt >= self.retries or answer.status_code not in _PASSING:
                    raise ServiceError(_problem(answer))
                if (asked := answer.headers.get("Retry-After", "")).isdecimal():
                    pause += min(int(asked), _LONGEST_PAUSE)
            sleep(pause)
        return answer

    def json(self, method: str, path: str, **options: Any) -> Any:
        answer = self.send(method, path, **options)
        return orjson.loads(answer.content) if answer.content else None


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, other mappings, and cells such as decimals and timestamps."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _problem(answer: httpx2.Response) -> Problem:
    try:
        return Problem.model_validate_json(answer.content)
    except ValidationError:
        detail = (
            f"The answer was {answer.status_code} {answer.reason_phrase}, and not lssfit's. Check the URL and proxy."
        )
        return Problem(status=answer.status_code, code="unexpected_answer", detail=detail)
