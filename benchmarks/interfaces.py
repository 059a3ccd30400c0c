"""Times every feature through each interface, on a small and a large table."""

import argparse
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.client import Client
from benchmarks.features import Feature, features
from benchmarks.markdown import line, table
from benchmarks.timing import Action, milliseconds, peak_megabytes
from tests.rig.deployment import COMMAND, Deployment, running_servers

_REPEATED_BELOW = 300  # ms


def timed(action: Action, *, small: bool) -> float:
    """The first call on the small table pays for any import."""
    first = milliseconds(action, 1)
    return first if first > _REPEATED_BELOW and not small else milliseconds(action)


def command_time(feature: Feature, csv: bytes, folder: Path) -> float | str:
    files, took = {"DATA": folder / "data.csv", "MODEL": folder / "written"}, ""
    files["DATA"].write_bytes(csv)
    files["MODEL"].unlink(missing_ok=True)
    for words in feature.commands:
        command = [COMMAND, *(files.get(word, word) for word in words)]
        took = milliseconds(partial(subprocess.run, command, check=True, capture_output=True), 1)
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale-out", action="store_true", help="also on Celery; PostgreSQL and Redis must be on PATH")
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000, 40_000])
    parser.add_argument("-k", default="", help="only the features with this in their name")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, clients = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        for scaled in sorted({False, options.scale_out}):
            servers = stack.enter_context(running_servers(scaled))
            deployment = stack.enter_context(Deployment(folder / str(scaled), servers))
            key = deployment.new_key("benchmark")
            clients.append(Client(deployment.up().url, key))
        table("Feature", *["HTTP", "Celery"][: len(clients)], "Python", "Command", "Peak MB", "Floor", "Its time")
        for small, large in zip(*map(features, options.rows), strict=True):
            if options.k not in large.name:
                continue
            columns = []
            for own in (small, large):
                csv = own.frame.to_csv(index=False).encode()
                over_http = [own.over_http(client, client.upload(csv)) for client in clients]
                columns.append([timed(each, small=own is small) for each in (*over_http, own.in_python, own.floor)])
            *times, floor = zip(*columns, strict=True)
            line(
                large.name,
                *times,
                command_time(large, csv, folder),
                peak_megabytes(large.in_python),
                large.floor_name,
                floor,
            )


if __name__ == "__main__":
    main()
