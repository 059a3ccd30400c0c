"""Prints the tables of docs/performance.md, but for those of peers and of load. Options are the first table's."""

import subprocess
import sys

if __name__ == "__main__":
    subprocess.check_call([sys.executable, "-m", "benchmarks.interfaces", *sys.argv[1:]])
    for name in ("scaling", "files", "service", "families"):
        subprocess.check_call([sys.executable, "-m", f"benchmarks.{name}"])
