"""Prometheus metrics. No label names a tenant or an object."""

import prometheus_client
from prometheus_client import Counter, Gauge, Histogram

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000)

# Of this process.
REQUESTS = Counter("lssfit_requests", "Requests answered", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("lssfit_request_seconds", "Time to answer", ["method", "route"], buckets=_SECONDS)
ATTEMPTS = Counter("lssfit_job_attempts", "Attempts at jobs, by how they ended", ["kind", "outcome"])
RUN_SECONDS = Histogram("lssfit_job_run_seconds", "Time of an attempt", ["kind"], buckets=_SECONDS)
WAIT_SECONDS = Histogram("lssfit_job_wait_seconds", "Time from acceptance to an attempt", ["lane"], buckets=_SECONDS)

# Of the whole deployment, read from the database for each scrape.
JOBS = Gauge("lssfit_jobs", "Jobs that have not ended", ["status", "lane"])
OLDEST_SECONDS = Gauge("lssfit_oldest_job_seconds", "Age of the oldest of them", ["status", "lane"])
WARM_PROCESSES = Gauge("lssfit_warm_processes", "Compute processes that take jobs")
STORED_BYTES = Gauge("lssfit_stored_bytes", "What all tenants store")
