"""Export and import of a model; backup and restore of everything."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import lssfit
from app.schemas.callers import Caller
from app.schemas.datasets import Dataset
from app.store import backups
from app.store.database import StoreError
from lssfit.examples import growth
from lssfit.tables.files import read_file
from tests.rig.client import JSON, SMOOTH, detail
from tests.rig.deployment import Deployment

LOCAL = Caller("default", "local")
REQUEST = {"rows": [{"age": 6, "sex": "f", "bmi": 19}, {"age": 12.5, "sex": "m"}], "quantiles": [0.03, 0.97]}


def scores(client, model_id):
    answer = client.post(f"/v1/models/{model_id}/predictions", json=REQUEST)
    assert answer.is_success, answer.text
    return answer.json()["rows"]


def uploaded(content):
    table, reading = read_file(content)
    return Dataset.of(table, reading), table


def test_an_exported_model_predicts_the_same_wherever_it_goes(service):
    result = service.submit(family="BCT", formulas=SMOOTH).json()["result"]
    exported, wanted = service.get(f"/v1/models/{result['model_id']}/export"), scores(service, result["model_id"])
    service.delete(f"/v1/models/{result['model_id']}")
    for saved in (exported.content, exported.text.encode("utf-16"), f"\ufeff{exported.text}\r\n".encode()):
        imported = service.post("/v1/models", files={"file": ("model.json", saved)}).json()
        assert scores(service, imported["model_id"]) == wanted
        assert imported == result | {"model_id": imported["model_id"], "dataset_id": None}
        assert service.get(f"/v1/models/{imported['model_id']}/export").content == exported.content
    local = lssfit.Model.from_json(exported.content).predict(REQUEST["rows"], quantiles=REQUEST["quantiles"])
    assert local["q0.97"].tolist() == [row["quantiles"][1] for row in wanted]


def test_a_model_from_python_is_imported_and_a_damaged_one_is_not(service):
    model = lssfit.fit(growth(), family="GA", formulas={"mu": "bmi ~ pb(age)"})
    imported = service.post("/v1/models", content=model.to_json(), headers=JSON).json()
    assert [row["mean"] for row in scores(service, imported["model_id"])] == model.predict(REQUEST["rows"])[
        "mean"
    ].tolist()
    damaged = model.to_json().replace('"intervals":20', '"intervals":2000000')
    assert "pb(age)" in detail(service.post("/v1/models", content=damaged, headers=JSON), 422)


def test_a_backup_of_a_running_service_restores_into_the_other_mode(deployment, servers, tmp_path):
    """With --scale-out this goes from SQLite to PostgreSQL and back."""
    first, second = Deployment(tmp_path / "first", workers=1, lease_seconds=2), deployment
    with first, Deployment(tmp_path / "third", workers=1) as third:
        key = first.new_key("north")
        client, once = first.up(key), {"Idempotency-Key": "before"}
        request = {"dataset_id": client.upload(), "family": "BCT", "formulas": SMOOTH}
        done = client.submit(**request, headers=once).json()
        wanted, usage = scores(client, done["result"]["model_id"]), client.get("/v1/usage").json()
        first.runner.suspend_children(key)
        unfinished = client.started(data=[{"age": i, "bmi": i**2} for i in range(9)])

        for source, target in ((first, second), (second, third)):
            file, trail = tmp_path / f"{source.folder.name}.backup", client.everything("audit-events")
            assert source.command("backup", file).returncode == 0
            assert file.stat().st_mode & 0o077 == 0
            assert target.command("restore", file).returncode == 0
            client = target.up(key)
            assert client.everything("audit-events")[-len(trail) :] == trail
            assert client.submit(**request, headers=once).json() == done
            assert scores(client, done["result"]["model_id"]) == wanted
            assert client.submit(**request).json()["result"]["aic"] == done["result"]["aic"]
            assert client.job(unfinished, wait=True)["result"]["n"] == 9
            assert client.get("/v1/usage").json()["stored_bytes"] > usage["stored_bytes"]
            assert detail(target.client().get("/v1/jobs"), 401)


def test_a_backup_is_of_one_moment(new_store, tmp_path):
    store, (_, table) = new_store(), uploaded(content := b"a,b\n1,x\n")
    with ThreadPoolExecutor() as threads:
        copying = threads.submit(backups.back_up, store.database, tmp_path / "backup")
        while not copying.done():
            store.datasets.add(LOCAL, None, *uploaded(content))
        copying.result()
    restored = new_store("restored")
    backups.restore(restored.database, tmp_path / "backup")
    datasets = restored.datasets.page(LOCAL, 10**6, None).items
    assert datasets and all(restored.datasets.load(own, ["a", "b"]).digest() == table.digest() for own in datasets)
    for dataset in datasets:
        restored.datasets.delete(LOCAL, dataset.id)
    assert restored.admissions.stored_by_all() == 0


def test_an_older_backup_is_upgraded_and_left_as_it_was(new_store, tmp_path):
    file, store = tmp_path / "old", new_store()
    with closing(sqlite3.connect(file)) as old:
        old.executescript((Path(__file__).parents[1] / "data" / "database-0001.sql").read_text())
    before = file.read_bytes()
    backups.restore(store.database, file)
    assert (len(store.jobs.page(LOCAL, 9, None, None).items), file.read_bytes()) == (2, before)


def test_nothing_is_overwritten_and_nothing_damaged_is_restored(new_store, tmp_path):
    used, file = new_store(), tmp_path / "backup"
    dataset = used.datasets.add(LOCAL, None, *uploaded(b"a\n1\n"))
    backups.back_up(used.database, file)
    with pytest.raises(StoreError, match="exists already"):
        backups.back_up(used.database, file)
    with pytest.raises(StoreError, match="in use"):
        backups.restore(used.database, file)
    assert used.datasets.get(LOCAL, dataset.id) == dataset
    for content in (b"", b"text", file.read_bytes()[:-20_000]):
        file.write_bytes(content)
        with pytest.raises(StoreError, match="damaged"):
            backups.restore(new_store("empty").database, file)
