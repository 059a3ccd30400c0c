"""A client that costs little, since it shares the cores with the service."""

import http.client
import json
from typing import Any


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"))
        self._key = key

    def send(
        self,
        route: str,
        body: bytes | None = None,
        kind: str = "application/json",
        *,
        method: str | None = None,
        wait: int = 300,
        keep: bool = False,
    ) -> bytes:
        headers = {"Content-Type": kind, "Prefer": f"wait={wait}", "Authorization": f"Bearer {self._key}"}
        self.connection.request(method or ("POST" if body else "GET"), route, body, headers)
        answer = self.connection.getresponse()
        content = answer.read()
        if not keep:
            self.connection.close()
        if answer.status >= 300:
            raise RefusedError(answer.status, content.decode())
        return content

    def upload(self, csv: bytes) -> str:
        return json.loads(self.send("/v1/datasets", csv, "text/csv"))["id"]

    def job(self, route: str, request: dict[str, Any]) -> dict[str, Any]:
        job = json.loads(self.send(f"/v1/{route}", json.dumps(request).encode()))
        if job["status"] != "succeeded":
            raise RefusedError(job["status"], job["error"])
        return job

    def fit(self, dataset_id: str, model: dict[str, Any]) -> str:
        return self.job("fits", model | {"dataset_id": dataset_id})["result"]["model_id"]
