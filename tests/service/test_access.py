"""Keys and tenants. Most tests walk the OpenAPI document, so a new route is covered without being listed here."""

import re
from dataclasses import dataclass

import pytest

from app.api.access import PUBLIC_PATHS
from app.api.conventions import AUDITED_AS, FOR_ANY_KEY
from tests.rig.client import GROWTH, JSON, WAIT, detail
from tests.rig.deployment import Deployment


@dataclass
class Call:
    method: str
    path: str
    operation: dict
    body: dict | None  # the schema's example, if the route takes JSON

    @property
    def id_names(self):
        return re.findall(r"{(\w+_id)}", self.path) + [
            name for name in self.body or () if name.endswith(("_id", "_ids"))
        ]

    @property
    def special_id(self):
        """For a route that takes only one kind of model or job."""
        return {"t-scores": "reference_id", "scores": "scoring_id"}.get(self.path.rpartition("/")[2])

    def send(self, client, ids):
        """A new kind of id fails here, until `objects` makes one."""
        body = self.body and self.body | {name: ids[name] for name in self.id_names if name in self.body}
        if self.special_id:
            ids = ids | {self.id_names[0]: ids[self.special_id]}
        return client.request(self.method, self.path.format(**ids, name="GA", plot="worm"), json=body)


@pytest.fixture(scope="module")
def hospital(tmp_path_factory, servers):
    with Deployment(tmp_path_factory.mktemp("hospital"), servers, workers=1) as deployment:
        deployment.keys = {tenant: deployment.new_key(tenant) for tenant in ("north", "south")}
        deployment.keys["scorer"] = deployment.new_key("north", score_only=True)
        deployment.up()
        yield deployment


@pytest.fixture(scope="module")
def clients(hospital):
    return {name: hospital.client(key) for name, key in hospital.keys.items()}


@pytest.fixture(scope="module")
def calls(clients):
    document, found = clients["north"].get("/openapi.json").json(), []
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            reference = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            schema = document["components"]["schemas"].get(reference.get("schema", {}).get("$ref", "").split("/")[-1])
            body = None
            if schema and "201" not in operation["responses"]:  # Those that answer 201 take files, which hold no ids.
                ids = {name: None for name in schema["properties"] if name.endswith(("_id", "_ids"))}
                body = {name: value for name, value in schema["examples"][0].items() if name != "data"} | ids
                body |= {"column": "bmi"} if path == "/v1/peak-bmd" else {}
            found.append(Call(method.upper(), path, operation, body))
    return sorted(found, key=lambda call: call.method == "DELETE")


def objects(client):
    fitting = client.submit(
        dataset_id=client.upload(b"\n".join(GROWTH.splitlines()[:100])), mixture={"components": 1}
    ).json()
    dataset_id, model_id = fitting["result"]["dataset_id"], fitting["result"]["model_id"]
    peaks = client.post("/v1/peak-bmd", json={"dataset_id": dataset_id, "column": "bmi"}, headers=WAIT)
    reference = peaks.json()["result"]["model_id"]
    candidates = [{"name": "line", "model": {"family": "NO", "formulas": {"mu": "bmi ~ age"}}}]
    job = client.post("/v1/validations", json={"dataset_id": dataset_id, "candidates": candidates}, headers=WAIT).json()
    scoring = client.post("/v1/scorings", json={"dataset_id": dataset_id, "model_id": model_id}, headers=WAIT).json()
    both = [model_id, client.model(dataset_id=dataset_id)]
    return {
        "dataset_id": dataset_id,
        "job_id": job["id"],
        "model_id": model_id,
        "model_ids": both,
        "reference_id": reference,
        "scoring_id": scoring["id"],
        "test_dataset_id": dataset_id,
    }


def test_another_tenants_objects_are_404_on_every_route(clients, calls):
    ids, naming = objects(clients["north"]), [call for call in calls if call.id_names]
    unknown = dict.fromkeys(ids, "0" * 32) | {"model_ids": ["0" * 32, "1" * 32]}
    assert len(naming) >= 10
    for call in naming:
        if call.method != "DELETE":  # The owner goes first, so that a cache would hold the object.
            assert call.send(clients["north"], ids).status_code in (200, 202, 409), call.path
        foreign = call.send(clients["south"], ids)
        assert detail(foreign, 404) == detail(call.send(clients["south"], unknown), 404), call.path
    for job in clients["north"].everything("jobs"):
        clients["north"].job(job["id"], wait=True)
    assert {call.send(clients["north"], ids).status_code for call in naming if call.method == "DELETE"} == {204}


def test_no_list_shows_another_tenants_objects(clients, calls):
    ids, own = objects(clients["north"]), objects(clients["south"])
    del ids["model_ids"], own["model_ids"]
    listed = "".join(c.send(clients["south"], {}).text for c in calls if c.method == "GET" and not c.id_names)
    assert all(own_id in listed for own_id in own.values())
    assert not any(secret in listed for secret in (*ids.values(), "north"))
    assert clients["south"].everything("audit-events", object_id=ids["model_id"]) == []


def test_every_route_but_the_public_ones_needs_a_key(hospital, clients, calls):
    ids = objects(clients["north"])
    for key in (None, "lssfit_wrong", hospital.keys["north"][:-1]):
        for call in calls:
            answer = call.send(hospital.client(key), ids)
            if call.path in PUBLIC_PATHS:
                assert (answer.status_code, call.operation["security"]) == (200, [])
            else:
                assert "key" in detail(answer, 401) and answer.headers["WWW-Authenticate"] == "Bearer"
    assert hospital.client().get("/docs/assets/../../v1/datasets".replace("..", "%2E%2E")).status_code == 404


def test_a_key_that_may_only_score_does_no_more(clients, calls):
    ids, allowed = objects(clients["north"]), []
    for call in calls:
        answer = call.send(clients["scorer"], ids)
        if call.path in PUBLIC_PATHS or FOR_ANY_KEY in call.operation:
            allowed += [call.path] * answer.is_success
        else:
            assert "only score" in detail(answer, 403)
    with_no_data = {"/healthz", "/readyz", "/metrics", "/v1/families", "/v1/families/{name}/evaluations"}
    assert set(allowed) == with_no_data | {
        f"/v1/models/{{model_id}}/{name}" for name in ("predictions", "t-scores", "centiles")
    }


def test_every_use_of_an_object_is_on_the_audit_trail(hospital, clients, calls):
    north, key_id = clients["north"], hospital.keys["north"].split("_")[1]
    for call in (call for call in calls if call.id_names and not call.path.endswith("/cancel")):
        ids = objects(north)
        request_id = call.send(north, ids).headers["X-Request-ID"]
        used = call.special_id or call.id_names[0].removesuffix("s")
        newest = north.everything("audit-events", object_id=ids[used])[0]
        usual = {"GET": "read", "DELETE": "deleted", "POST": "analysed"}[call.method]
        assert (newest["action"], newest["actor"], newest["request_id"]) == (
            call.operation.get(AUDITED_AS, usual),
            key_id,
            request_id,
        )
    events = north.everything("audit-events")
    assert {e["kind"] for e in events if e["action"] == "created"} == {"key", "dataset", "job", "model"}


def test_idempotency_keys_are_each_tenants_own(clients):
    headers = JSON | {"Idempotency-Key": "the same"}
    made = [clients[name].post("/v1/datasets", json=[{"x": 1}], headers=headers) for name in ("north", "south")]
    assert len({answer.json()["id"] for answer in made}) == 2


def test_a_replay_is_a_read(clients):
    north, request = (
        clients["north"],
        {"dataset_id": clients["north"].upload(), "headers": {"Idempotency-Key": "again"}},
    )
    job_id, _ = (north.submit(**request).json()["id"] for _ in range(2))
    assert [event["action"] for event in north.everything("audit-events", object_id=job_id)] == ["read", "created"]


def test_keys_are_neither_stored_nor_logged(hospital, clients):
    objects(clients["north"])
    kept = hospital.stored_bytes() + b"".join(node.log.read_bytes() for node in hospital.nodes)
    for key in hospital.keys.values():
        _, key_id, secret = key.encode().split(b"_")
        assert key_id in kept and secret not in kept


def test_with_a_key_any_host_name_will_do(clients):
    assert clients["north"].get("/v1/jobs", headers={"Host": "lssfit.example", "X-Forwarded-For": "::1"}).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_without_keys_web_pages_and_proxies_are_kept_out(service, headers):
    for route in ("/v1/datasets", "/healthz"):
        assert "Host" in detail(service.get(route, headers=headers), 403)
    assert service.get("/v1/datasets", headers={"Origin": service.url}).is_success


def test_the_first_key_closes_a_running_service_and_revoking_the_last_does_not_open_it(deployment):
    refused = deployment.command("serve", "--host", "0.0.0.0")
    assert (refused.returncode, "lssfit keys create" in refused.stderr) == (1, True)
    anonymous = deployment.up()
    dataset = f"/v1/datasets/{anonymous.upload()}"

    made = deployment.command("keys", "create", "default", "--name", "ward 7")
    holder, key_id = deployment.client(made.stdout.strip()), made.stdout.split("_")[1]
    assert [client.get(dataset).status_code for client in (anonymous, holder)] == [401, 200]
    assert deployment.command("keys", "revoke", key_id).returncode == 0
    assert [client.get(dataset).status_code for client in (anonymous, holder)] == [401, 401]
    assert re.fullmatch(
        rf"{key_id} +default +all( +[\d-]{{10}}){{2}} +ward 7",
        deployment.command("keys", "list").stdout.splitlines()[1],
    )
    trail = deployment.command("audit", "--object-id", key_id).stdout
    assert re.findall(r'"actor":"operator","action":"(\w+)"', trail) == ["created", "revoked"]


def test_the_page_needs_no_key_and_allows_no_inline_or_foreign_script(hospital):
    anonymous = hospital.client()
    for path in ("/", "/assets/main.js", "/assets/frame.html"):
        policy = anonymous.get(path).raise_for_status().headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';")
        assert re.findall(r"script-src ([^;]*)", policy) == ([] if "frame" in path else ["'self'"])
    for path in ("/assets/%2E%2E/v1/datasets", "/assets/%2E%2E%2Fsettings.py", "/assets/page.py"):
        assert anonymous.get(path).status_code == 404
