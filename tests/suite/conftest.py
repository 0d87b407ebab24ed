import pytest

from ces_mcp.jobs.suite.job import suite_pull
from tests.support.suites import session_for


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder that a tool may use."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "suite").mkdir()
    return tmp_path / "suite"


@pytest.fixture
async def pulled(folder, emulator):
    """The sample app's suite."""
    async with session_for(emulator) as session:
        await suite_pull(session, folder)
    return folder
