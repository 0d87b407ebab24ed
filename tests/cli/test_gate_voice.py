"""In a voice run, Google's time for a turn includes the caller's own speech."""

import pytest

from ces_mcp.emulator import Fault
from tests.support.gating import START, answer, app_with_no_runs, assert_ends
from tests.support.reporting import command
from tests.support.results import golden, plant_run, scenario, turn
from tests.support.samples import APP

AUDIO = {"config": {"evaluationChannel": "AUDIO"}}


def spoken(emulator, id_, *waits):
    """A conversation whose turns each took 9 s, of which the caller waited these milliseconds."""
    about = [{"perceived latency (ms)": wait} if wait else {} for wait in waits]
    turns = [{"rootSpan": {"duration": "9s", "attributes": each}} for each in about]
    return emulator.put({"name": f"{APP}/conversations/{id_}", "turns": turns})["name"]


def voice_run(*conversations):
    emulator = app_with_no_runs()
    turns = [
        turn(turnLatency="9s", conversation=spoken(emulator, n, *own)) for n, own in enumerate(conversations)
    ]
    plant_run(emulator, "run", [("a", golden(*turns, status="PASS"))], **AUDIO)
    return emulator


@pytest.mark.parametrize("page", [False, True])
@pytest.mark.parametrize(
    ("conversations", "code", "reason"),
    [
        ([[760], [900]], 0, "The p90 of 2 turns is 0.9 s"),
        ([[760], [3500]], 1, "The p90 of 2 turns is 3.5 s"),
        ([[760], [8000, 900]], 0, "The p90 of 2 turns is 0.9 s"),
        ([[760], [None]], 0, "The p90 of 1 turn is 0.76 s"),
        ([[None], [None]], 3, "includes the caller's own speech"),
    ],
)
def test_goldens_are_judged_by_what_the_caller_perceived(tmp_path, page, conversations, code, reason):
    flags = ("--html", tmp_path / "h") if page else ()
    assert_ends(command(voice_run(*conversations), "gate", "run", "--max-p90", "3", *flags), code, reason)


@pytest.mark.parametrize("status", [403, 404])
def test_without_the_conversations_it_cannot_be_told(status):
    emulator = voice_run([760])
    emulator.inject(Fault(path="/conversations/", status=status))
    assert_ends(command(emulator, "gate", "run", "--max-p90", "3"), 3, "caller's own speech")


def test_a_scenarios_speech_does_not_count_either():
    emulator = app_with_no_runs()
    plant_run(
        emulator, "run", [("a", scenario("PASS", conversation=spoken(emulator, "c", 800, None)))], **AUDIO
    )
    assert_ends(command(emulator, "gate", "run", "--max-p90", "3"), 0, "1 scenario turn is 0.8 s")


def test_a_snapshot_and_the_latency_command_agree_with_the_gate(emulator, tmp_path):
    voice = (
        *START,
        "--evaluation",
        "Stock check",
        "--app-version",
        "v1",
        "--channel",
        "audio",
        "--max-p90",
        "60",
    )
    live = answer(emulator, "gate", *voice, "--snapshot", tmp_path / "run.zip")
    assert answer(emulator, "gate", tmp_path / "run.zip", "--max-p90", "60")["checks"] == live["checks"]
    p90 = answer(emulator, "latency")["turns"]["p90"]
    (result,) = map(emulator.get, emulator.get(live["summary"]["run"])["evaluationResults"])
    assert f"is {p90:g} s" in live["reason"]
    assert p90 < min(float(each["turnLatency"][:-1]) for each in result["goldenResult"]["turnReplayResults"])
