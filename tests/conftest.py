import pytest
from hypothesis import settings

from pqclean import pqclean  # noqa: F401 (a fixture)
from support import toy_scheme

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def toy(tmp_path):
    """Makes a toy scheme's folder: toy(sign="abort();"), or toy("other name", ...)."""
    return lambda name="toy", **hooks: toy_scheme(tmp_path / name, **hooks)
