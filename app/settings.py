"""What an operator can set."""

import os
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Settings:
    data_dir: Path = Path("lssfit-data")
    port: int = 8000
    workers: int = min(os.cpu_count() or 1, 4)
    job_seconds: float = 3600
    job_megabytes: int = psutil.virtual_memory().total // 2**21  # half of the machine's memory
