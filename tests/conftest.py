import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("LEANPAGE_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
