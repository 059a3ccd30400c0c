"""Tests talk to the real command, on loopback. With --scale-out they run on PostgreSQL, Redis and Celery.

Mark a test `embedded` if it uses neither the database nor the broker in a way that another test does not.
"""

import os
from contextlib import ExitStack, closing

import pytest

from app.settings import Settings
from app.store import Store, open_database
from tests.rig.deployment import Deployment, running_servers
from tests.rig.launching import Forked, executed

# The shared service, the containers and the examples in the docs run the installed script.
if "LSSFIT_COMMAND" not in os.environ:
    Deployment.launch = Forked


@pytest.fixture(scope="session")
def servers(pytestconfig):
    with running_servers(pytestconfig.getoption("--scale-out")) as running:
        yield running


@pytest.fixture(scope="session")
def shared(tmp_path_factory, servers):
    """It all but never polls, so each job that ends and each wait that is woken shows that a message arrived."""
    with Deployment(tmp_path_factory.mktemp("shared"), servers, poll_seconds=3600) as deployment:
        deployment.launch = executed
        deployment.up()
        yield deployment
        assert [event for event in deployment.events() if event["level"] == "error"] == []


@pytest.fixture(scope="session")
def service(shared):
    return shared.client()


@pytest.fixture
def deployment(tmp_path, servers):
    """Nothing runs in it yet. It has two compute processes, one of which may take long jobs."""
    with Deployment(tmp_path, servers, workers=1, quick_seconds=3600) as unstarted:
        yield unstarted


@pytest.fixture
def new_store(tmp_path, servers):
    """Makes stores, each with a new database."""
    with ExitStack() as stack:

        def made(name="a 100% odd?name", *, sqlite=False, **limits):
            url = servers[0].new_database() if servers and not sqlite else None
            settings = Settings(data_dir=tmp_path / name, database_url=url, **limits)
            return Store(stack.enter_context(closing(open_database(settings, create=True))), settings)

        yield made
