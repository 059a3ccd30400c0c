"""Requests generated from the OpenAPI document get no 5xx, and only the answers that it describes."""

import subprocess
import sys
from pathlib import Path

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Its only input is the id, so more examples would draw the same page again.
ONE_REPORT = """
[[operations]]
include-path = "/v1/models/{model_id}/report"
generation.max-examples = 1
"""
# Requests that break the schema, thousands in this phase, are refused before the database. Fuzzing still sends some.
VALID_COVERAGE = """
[phases.coverage.generation]
mode = "positive"
"""


def test_generated_requests(deployment):
    key = deployment.new_key("tested")
    client = deployment.up(key)
    job = client.submit().json()
    real_ids = {
        "plot": "worm",
        "job_id": job["id"],
        **{name: job["result"][name] for name in ("dataset_id", "model_id")},
    }
    with_ids = "[parameters]\n" + "".join(f'"path.{name}" = "{value}"\n' for name, value in real_ids.items())
    runs = [
        # First with ids that exist, which generated ones never do.
        (with_ids + ONE_REPORT, "--include-path-regex _id} --exclude-method DELETE --phases fuzzing"),
        (VALID_COVERAGE if deployment.servers else "", ""),
    ]
    for configuration, options in runs:
        (deployment.folder / "schemathesis.toml").write_text(configuration)
        arguments = f"run {client.url}/openapi.json --checks {CHECKS} --seed 1 --max-examples 15 {options}".split()
        arguments.append("--generation-unique-inputs")
        result = subprocess.run(
            [Path(sys.executable).with_name("schemathesis"), *arguments, "--header", f"Authorization: Bearer {key}"],
            cwd=deployment.folder,
            env={"NO_PROXY": "127.0.0.1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
    statuses = [event["status"] for event in deployment.events("request")]
    assert len(statuses) > 500 and max(statuses) < 500
