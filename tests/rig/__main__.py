"""`python -m tests.rig COMMAND…` runs a command against a new scaled-out service, whose address replaces {url}."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.rig.deployment import Deployment, running_servers

with (
    tempfile.TemporaryDirectory() as folder,
    running_servers(scale_out=True) as servers,
    Deployment(Path(folder), servers) as deployment,
):
    url = deployment.up().url
    sys.exit(subprocess.call([argument.replace("{url}", url) for argument in sys.argv[1:]]))
