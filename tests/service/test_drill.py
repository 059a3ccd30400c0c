"""The fault drill: 200 jobs, submitted and run while one part after another is killed."""

import itertools
import math
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

import lssfit
from lssfit.examples import growth
from tests.rig.client import SMOOTH
from tests.rig.deployment import Deployment, resume, running_servers
from tests.rig.servers import free_port
from tests.rig.waiting import eventually

JOBS = 200
FRAMES = [growth().sample(3000 + 500 * seed, replace=True, random_state=seed) for seed in range(5)]
MODELS = [
    {"family": "BCT", "formulas": SMOOTH},
    {"family": "BCCGo", "formulas": {"mu": "bmi ~ pb(age)", "sigma": "~ pb(age)"}},
    {"family": "GA", "formulas": {"mu": "bmi ~ pb(age) + sex"}},
    {"family": "TF", "formulas": {"mu": "bmi ~ poly(age, 3)", "sigma": "~ age"}},
]


class Drill:
    def __init__(self, deployment):
        self.deployment, self.servers = deployment, deployment.servers
        self.ports = [free_port() for _ in range(2 if self.servers else 1)]
        self.apis = [deployment.start(port=port) for port in self.ports]
        self.runners = [deployment.start("worker") for _ in range(2)] if self.servers else self.apis
        self.clients = [deployment.client(node=api).when_ready() for api in self.apis]
        self.datasets = [self.clients[0].upload(frame.to_csv(index=False).encode()) for frame in FRAMES]

    def persist(self, number, send):
        """As a careful backend would: tries the next API process until one answers."""
        for attempt in range(3000):
            with suppress(httpx2.TransportError):
                answer = send(self.clients[(number + attempt) % len(self.clients)])
                if answer.status_code != 503:
                    assert answer.is_success, answer.text
                    return answer.json()
            time.sleep(0.05)
        pytest.fail("the service did not come back")

    def submit(self, number):
        frame, model = FRAMES[number % 5], MODELS[number % 4]
        data = {"data": frame.to_dict("records")} if number % 7 == 0 else {"dataset_id": self.datasets[number % 5]}
        request = {**model, **data, "seed": number, "wait": False, "headers": {"Idempotency-Key": f"drill-{number}"}}
        return self.persist(number, lambda client: client.submit(**request))["id"]

    def ended(self, job_id):
        def polled():
            job = self.persist(0, lambda client: client.get(f"/v1/jobs/{job_id}", headers={"Prefer": "wait=5"}))
            return job["status"] not in ("queued", "running") and job

        return eventually(polled)

    def faults(self):
        if not self.servers:
            return [self.kill_children, self.kill_api, self.kill_children, self.kill_api]
        return [self.kill_children, self.kill_worker, self.kill_api, self.restart_redis, self.restart_postgres]

    def kill_children(self, children):
        for child in children:
            child.kill()

    def kill_worker(self, children):
        self.runners[0].kill()
        self.runners[0] = self.deployment.start("worker")
        resume(children)

    def kill_api(self, children):
        self.apis[0].kill()
        self.apis[0] = self.deployment.start(port=self.ports[0])
        resume(children)

    def restart_redis(self, children):
        self.servers[1].stop()
        resume(children)
        self.servers[1].start()

    def restart_postgres(self, children):
        self.servers[0].stop()
        resume(children)  # They finish while there is nowhere to put a result.
        eventually(lambda: any("storing" in event["activity"] for event in self.runners[0].events("failing")))
        self.servers[0].start()


def test_every_accepted_job_ends_exactly_once_with_the_right_result(tmp_path, pytestconfig):
    with (
        running_servers(pytestconfig.getoption("--scale-out")) as servers,
        Deployment(tmp_path, servers, workers=1, lease_seconds=6, quick_seconds=3600) as deployment,
        ThreadPoolExecutor(4) as threads,
    ):
        drill, numbers, job_ids, jobs = Drill(deployment), iter(range(JOBS)), [], []
        for fault in drill.faults():
            # With its processes held, the first runner is certain to be in the middle of jobs when the fault comes.
            runner = drill.runners[0]
            children = runner.suspend_children()
            wave = threads.map(drill.submit, itertools.islice(numbers, math.ceil(JOBS / len(drill.faults()))))
            eventually(lambda runner=runner: runner.running_jobs() == 2)
            fault(children)
            job_ids += wave
            jobs += map(drill.ended, job_ids[len(jobs) :])

        wanted = [lssfit.fit(FRAMES[number % 5], **MODELS[number % 4]).summary.aic for number in range(20)] * 10
        assert [job["status"] for job in jobs] == ["succeeded"] * JOBS
        assert [job["result"]["seed"] for job in jobs] == list(range(JOBS))
        assert [job["result"]["aic"] for job in jobs] == pytest.approx(wanted, rel=1e-9)
        assert Counter(job["attempts"] for job in jobs)[2] >= 4

        client = drill.clients[0].when_ready()
        model_ids = sorted(job["result"]["model_id"] for job in jobs)
        created = [(e["kind"], e["object_id"]) for e in client.everything("audit-events") if e["action"] == "created"]
        assert sorted(job["id"] for job in client.everything("jobs")) == sorted(job_ids)
        assert sorted(model["model_id"] for model in client.everything("models")) == model_ids
        assert Counter(kind for kind, _ in created) == {"dataset": len(FRAMES), "job": JOBS, "model": JOBS}
        successes = Counter(e["job_id"] for e in deployment.events("attempt_ended") if e["outcome"] == "succeeded")
        assert max(successes.values()) == 1
        assert [event for event in deployment.events("request") if event["status"] == 500] == []
