import os
import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """One for all tests, so that the model's graphs are built once."""
    folder = tmp_path_factory.mktemp("home")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path, home):
    for name in [name for name in os.environ if name.startswith("LEANPAGE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LEANPAGE_HOME", str(home))
    monkeypatch.chdir(tmp_path)
