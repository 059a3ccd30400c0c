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
