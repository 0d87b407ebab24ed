import pytest

from ces_mcp.emulator import Emulator
from tests.support.repositories import repository


@pytest.fixture
def app():
    """The sample app, with no tests."""
    return Emulator(sample=False, run_seconds=0)


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The working directory, which is a repository."""
    monkeypatch.chdir(repository(tmp_path / "team"))
    return tmp_path / "team"
