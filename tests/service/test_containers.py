"""No image is built here. These tests check the two files, and start the very commands that they name."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.rig.client import Client
from tests.rig.deployment import Node, environment_for
from tests.rig.servers import Postgres, Redis, free_port
from tests.rig.waiting import eventually

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
PASSWORDS = {"POSTGRES_PASSWORD": "a p@ss/word", "REDIS_PASSWORD": "0123abcd"}
pytestmark = pytest.mark.scale_out


def instruction(name):
    (arguments,) = re.findall(rf"^{name} [^\[\n]*(\[.*\])$", DOCKERFILE, re.MULTILINE)
    return json.loads(arguments)


def compose_config(folder, passwords):
    command = ["docker-compose", "--file", ROOT / "docker-compose.yml", "--project-directory", folder, "config"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **passwords}
    return subprocess.run([*command, "--format", "json"], env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    result = compose_config(tmp_path_factory.mktemp("compose"), PASSWORDS)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_no_password_has_a_default(tmp_path):
    for missing in PASSWORDS:
        result = compose_config(tmp_path, {name: value for name, value in PASSWORDS.items() if name != missing})
        assert result.returncode and missing in result.stderr


def test_only_the_api_is_published_and_nothing_of_ours_is_root(services):
    published = [
        (name, port["host_ip"], port["target"]) for name, own in services.items() for port in own.get("ports", ())
    ]
    assert published == [("api", "127.0.0.1", 8000)]
    assert [volume["type"] for volume in services["postgres"]["volumes"]] == ["volume"]
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001"]


def test_the_commands_of_the_two_files_make_a_service(services, tmp_path):
    own = services["postgres"]["environment"]
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(own["POSTGRES_PASSWORD"]))
        postgres.new_database(own["POSTGRES_DB"])
        broker = stack.enter_context(Redis(PASSWORDS["REDIS_PASSWORD"], services["redis"]["command"]))

        def environment(name):
            """The container's, with a folder and ports of ours in place of its own."""
            text = json.dumps(services[name]["environment"])
            for address, server in (("postgres:5432", postgres), ("redis:6379", broker)):
                text = text.replace(address, f"127.0.0.1:{server.port}")
            image = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "PGPORT": str(postgres.port)}
            return environment_for({"port": free_port(), "workers": 1}) | image | json.loads(text)

        def run(command, variables):
            command = [sys.executable, *command[1:]] if command[0] == "python" else command
            return subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True, check=False)

        def kernels():
            return {file: file.stat().st_mtime_ns for file in tmp_path.glob("kernels/**/*.nb?")}

        ping = services["redis"]["healthcheck"]["test"][1:]
        assert run([ping[0], "-p", str(broker.port), *ping[1:]], environment("redis")).stdout == "PONG\n"
        assert run(services["postgres"]["healthcheck"]["test"][1:], environment("postgres")).returncode == 0
        assert run(instruction("RUN"), environment("api")).returncode == 0
        compiled = kernels()

        key = run(["lssfit", "keys", "create", "hospital"], environment("api")).stdout.strip()
        nodes, variables = {}, {name: environment(name) for name in ("api", "worker")}
        for name, given in variables.items():
            nodes[name] = Node(services[name]["command"], given, tmp_path / f"{name}.log")
            stack.callback(nodes[name].kill)
        for given in variables.values():
            eventually(lambda given=given: run(instruction("HEALTHCHECK"), given).returncode == 0)
        client = stack.enter_context(Client(nodes["api"].url, key))
        assert (
            client.submit(family="BCT", formulas={"mu": "bmi ~ pb(age) + random(sex)"}).json()["status"] == "succeeded"
        )
        assert instruction("CMD") == services["api"]["command"]
        assert compiled and kernels() == compiled

        assert nodes["worker"].stop() == 0
        assert run(instruction("HEALTHCHECK"), variables["api"]).returncode == 1
