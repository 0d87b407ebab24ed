"""The live check itself, pointed at the emulator."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ces_mcp.emulator import SAMPLE_APP, Fault
from tests.support.google_clients import serving
from tests.support.samples import writes


def run_live(emulator, selection):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-rA",
        "-p",
        "no:cacheprovider",
        "-m",
        "live",
        "-k",
        selection,
    ]
    with serving(emulator) as url:
        env = {
            "CES_MCP_TEST_LIVE": "1",
            "CES_MCP_APP": SAMPLE_APP,
            "CES_MCP_ENDPOINT": url,
            "CES_MCP_ACCESS_TOKEN": "token",
            "CES_MCP_ALLOW_WRITE": "true",
        }
        tests = Path(__file__).with_name("test_live.py")
        return subprocess.run([*command, tests], env=os.environ | env, capture_output=True, text=True)


@pytest.mark.slow
def test_it_passes_only_reads_and_reports_what_our_models_lack(emulator):
    for result in list(emulator.state.store.members(f"{SAMPLE_APP}/evaluations/-/results")):
        emulator.put(result | {"evaluationStatus": "UNDECIDED", "errorInfo": {"newDetail": "private words"}})
    done = run_live(emulator, "")
    assert done.returncode == 0, done.stdout
    assert {line for line in done.stdout.splitlines() if line.startswith("Our models lack")} == {
        "Our models lack EvaluationResult.evaluationStatus = UNDECIDED",
        "Our models lack EvaluationErrorInfo.newDetail",
    }
    assert "private words" not in done.stdout
    assert not writes(emulator)


@pytest.mark.slow
def test_it_fails_with_the_fix_when_google_refuses(emulator):
    emulator.inject(Fault(status=403))
    done = run_live(emulator, "doctor")
    assert done.returncode == 1
    assert "roles/ces.viewer" in done.stdout
