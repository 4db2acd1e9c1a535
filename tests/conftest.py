import os
import shutil

import pytest
from hypothesis import settings

pytest_plugins = ["redis_server", "llama_server"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a process, and so its fixtures. So do all that use llama-server, which is slow to start."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("llama" if "llama_url" in item.fixturenames else item.path.stem))
        if {"llama_url", "redis_url"} & set(item.fixturenames) or "[redis" in item.name:
            item.add_marker(pytest.mark.slow)
    # The slow files come first, so that no process is left alone with one at the end.
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: ("llama_url" not in item.fixturenames, item.path not in slow))


@pytest.fixture(scope="session")
def graphs(tmp_path_factory):
    """One folder for all tests, so that the model's graphs are built once."""
    folder = tmp_path_factory.mktemp("graphs")
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path, tmp_path_factory, graphs):
    for name in [name for name in os.environ if name.startswith("LEANPAGE_")]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / "graphs").symlink_to(graphs, target_is_directory=True)
    monkeypatch.setenv("LEANPAGE_HOME", str(home))
    monkeypatch.chdir(tmp_path)
