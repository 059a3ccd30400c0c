"""Nothing is lost, and nothing runs on, when a process dies or a job is stopped."""

import subprocess

import psutil


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_and_earlier_results_survive_kill_9(start):
    service = start()
    earlier = service.submit().json()
    predictions, request = f"/v1/models/{earlier['result']['model_id']}/predictions", {"rows": [{"age": 5, "bmi": 20}]}
    scores = service.post(predictions, json=request).json()
    running, queued = service.stuck_job(), service.submit(wait=False).json()["id"]
    assert [service.job(job_id)["status"] for job_id in (running, queued)] == ["running", "queued"]
    (child,) = service.children()
    service.process.kill()
    service.process.wait()
    child.resume()
    assert service.eventually(lambda: ended(child))

    service = start()
    for job_id, attempts in ((running, 2), (queued, 1)):
        job = service.job(job_id, wait=True)
        assert (job["status"], job["attempts"], job["result"]["aic"]) == (
            "succeeded",
            attempts,
            earlier["result"]["aic"],
        )
    assert (service.job(earlier["id"]), service.post(predictions, json=request).json()) == (earlier, scores)
    assert len(service.get("/v1/models").json()["items"]) == 3


def test_an_orderly_stop_costs_a_job_no_attempt(start):
    service = start()
    job_id, (child,) = service.stuck_job(), service.children()
    service.stop()
    assert ended(child)
    job = start().job(job_id, wait=True)
    assert (job["status"], job["attempts"]) == ("succeeded", 1)


def test_cancelling_and_dying_children(start):
    service = start()
    dataset_id = service.upload()
    running, (child,) = service.stuck_job(dataset_id=dataset_id), service.children()
    queued = service.submit(wait=False).json()["id"]
    assert service.get(f"/v1/jobs/{running}", headers={"Prefer": "wait=0.05"}).json()["status"] == "running"
    assert running in service.delete(f"/v1/datasets/{dataset_id}").json()["detail"]
    for job_id in (queued, running, running):
        assert service.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    assert service.eventually(lambda: ended(child))
    assert service.delete(f"/v1/datasets/{dataset_id}").status_code == 204

    interrupted = service.stuck_job()
    service.children()[0].kill()
    job = service.job(interrupted, wait=True)
    assert (job["status"], job["attempts"]) == ("succeeded", 2)
    assert len(service.get("/v1/models").json()["items"]) == 1


def test_a_job_past_its_time_fails_and_the_next_one_runs(start):
    service = start("--job-seconds", "3")
    error = service.job(service.stuck_job(), wait=True)["error"]
    assert (error["code"], "3 seconds" in error["detail"]) == ("time_limit", True)
    assert service.submit().json()["status"] == "succeeded"


def test_a_job_past_its_memory_fails_and_the_folder_is_not_shared(start):
    service = start("--job-megabytes", "1")
    assert service.job(service.stuck_job(), wait=True)["error"]["code"] == "memory_limit"
    second = subprocess.run(
        [service.command, "serve", "--port", "0", "--data-dir", service.folder],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (second.returncode, "another service" in second.stderr) == (1, True)
