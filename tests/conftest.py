import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture
def quiet_floats():
    """The engine's entry points do this themselves; its parts expect it of their caller."""
    with np.errstate(all="ignore"):
        yield


def pytest_addoption(parser):
    parser.addoption(
        "--scale-out",
        action="store_true",
        help="run the service on PostgreSQL, Redis and Celery; needs postgres, redis-server and docker-compose on PATH",
    )


def pytest_collection_modifyitems(config, items):
    other_mode = "embedded" if config.getoption("--scale-out") else "scale_out"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other_mode)])
    items[:] = [item for item in items if not item.get_closest_marker(other_mode)]
