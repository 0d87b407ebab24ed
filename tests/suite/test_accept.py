import json

import pytest
import yaml

from ces_mcp import Client
from ces_mcp.emulator import Fault
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.accept import job
from ces_mcp.jobs.snapshot.job import snapshot as save_snapshot
from ces_mcp.jobs.suite.job import suite_push
from ces_mcp.settings import DEFAULT_TOOLSETS
from tests.support.clients import connect, run_cli
from tests.support.samples import APP, EVALUATION, writes
from tests.support.suites import contents, edit, held, session_for, write

STOCK = "evaluations/Stock_check/Stock_check.yaml"
ACCEPTABLE = [
    "Change the delivery address",
    "Returns policy",
    "Cancel an order",
    "Store hours",
    "Track a parcel",
    "Stock check",
]


async def rerun(tools, *evaluations):
    """Returns the verdict on each, on the version that the sample run failed on."""
    started = await tools.call("run_evaluation", evaluations=list(evaluations), appVersion="v2")
    await tools.call("wait_for_evaluation_run", name=started["name"])
    return [(await tools.call("explain_evaluation_result", name=name))["verdict"] for name in evaluations]


async def accept(emulator, name, **options):
    async with session_for(emulator, allow_write="folder" not in options) as session:
        return (await job.accept(session, name, **options)).accepted[0]


async def test_each_acceptable_failure_of_the_sample_run_passes_after_accept_and_rerun(emulator):
    async with connect(emulator, toolsets=DEFAULT_TOOLSETS) as tools:
        assert set(await rerun(tools, *ACCEPTABLE)) == {"fail"}
        for name in ACCEPTABLE:
            reply = await tools.call("accept_evaluation_result", name=name)
            assert (reply["written"], "stillFailing" in reply) == (True, False)
        assert set(await rerun(tools, *ACCEPTABLE)) == {"pass"}


async def test_after_a_changed_transfer_the_later_turns_need_a_round_of_their_own(emulator):
    """A stable replay began them with the agent that the golden expected."""
    async with connect(emulator) as tools:
        first = await tools.call("accept_evaluation_result", name="Refund request")
        assert first["headline"].endswith("so they may now fail.")
        assert await rerun(tools, "Refund request") == ["fail"]
        second = await tools.call("accept_evaluation_result", name="Refund request")
        assert {edit["turn"] for edit in second["edits"]} == {2}
        assert await rerun(tools, "Refund request") == ["pass"]


async def test_only_the_failed_argument_changes_and_the_write_is_guarded(emulator):
    before = emulator.get(EVALUATION)
    async with connect(emulator) as tools:
        preview = await tools.call("accept_evaluation_result", name="Stock check", dryRun=True)
        assert (preview["written"], writes(emulator)) == (False, [])
        assert (await tools.call("accept_evaluation_result", name=preview["result"]))["edits"] == preview[
            "edits"
        ]
    (request,) = writes(emulator)
    assert (request.query["updateMask"], json.loads(request.body)["etag"]) == ("golden", before["etag"])
    before["golden"]["turns"][1]["steps"][1]["expectation"]["toolCall"]["args"]["size"] = "medium"
    assert emulator.get(EVALUATION)["golden"] == before["golden"]


@pytest.mark.parametrize(
    ("name", "more", "words"),
    [
        ("Find a gift", {}, "A scenario has no script"),
        ("Warranty", {}, "Turn 1 was judged a hallucination"),
        ("Greeting", {}, "passed"),
        ("Greeting", {"run": "Nightly 2026-09-16"}, "ended in an error"),
        ("Stock check", {"turns": [3]}, "There is no turn 3"),
    ],
)
async def test_a_refusal_says_why(emulator, name, more, words):
    async with connect(emulator) as tools:
        assert words in await tools.error("accept_evaluation_result", name=name, **more)
    assert writes(emulator) == []


async def test_a_golden_that_was_deleted_is_refused(emulator):
    [result, *_] = emulator.state.store.members(f"{APP}/evaluations/stock-check/results")
    emulator.inject(Fault(path="/evaluations/stock-check$", status=404))
    with pytest.raises(ArgumentError, match="has been deleted"):
        await accept(emulator, result["name"])


async def test_a_golden_edited_since_the_run_is_refused_but_a_new_tag_is_no_edit(emulator):
    async with connect(emulator) as tools:
        await tools.call("update_evaluation", evaluation={"name": EVALUATION, "tags": ["new"]})
        assert (await tools.call("accept_evaluation_result", name="Stock check", dryRun=True))["edits"]
        golden = emulator.get(EVALUATION)["golden"]
        golden["turns"][1]["steps"][0]["userInput"]["text"] = "In small?"
        await tools.call("update_evaluation", evaluation={"name": EVALUATION, "golden": golden})
        assert "edited after this run" in await tools.error("accept_evaluation_result", name="Stock check")


@pytest.mark.parametrize(
    ("name", "turns", "cause"),
    [("Loyalty points", (), "custom_expectation"), ("Stock check", [1], "wrong_tool_arguments")],
)
async def test_what_is_not_accepted_is_named_as_still_failing(emulator, name, turns, cause):
    accepted = await accept(emulator, name, turns=turns)
    assert ([finding.cause for finding in accepted.still_failing], accepted.written) == ([cause], False)
    assert writes(emulator) == []


async def test_an_update_that_google_merged_is_reported(emulator):
    emulator.quirks.update_merges_turns = True
    async with connect(emulator) as tools:
        reply = await tools.call("accept_evaluation_result", name="Change the delivery address")
    assert "did not make 1 edit" in reply["_warnings"][0]


async def test_diagnose_offers_only_what_accept_would_change(emulator):
    async def offered(*evaluations):
        if evaluations:
            await rerun(tools, *evaluations)
        steps = (await tools.call("diagnose_evaluation_run", name="latest"))["next"]
        return [step["arguments"] for step in steps if step.get("tool") == "accept_evaluation_result"]

    async with connect(emulator) as tools:
        assert await offered("Warranty", "Loyalty points", "Return a damaged item") == []
        (offer,) = await offered("Warranty", "Stock check")
        assert (await tools.call("accept_evaluation_result", **offer))["evaluation"] == "Stock check"
        await tools.call("accept_evaluation_result", name=offer["name"])
        assert await offered() == []


async def test_a_folder_is_edited_in_place_of_the_app(emulator, pulled):
    edit(pulled / STOCK, "size: M", "# As the warehouse spells it.\n                size: M")
    before = contents(pulled)
    await accept(emulator, "Stock check", folder=pulled, dry_run=True)
    assert contents(pulled) == before
    assert (await accept(emulator, "Stock check", folder=pulled)).file == str(pulled / STOCK)
    assert contents(pulled) == before | {STOCK: before[STOCK].replace(b"size: M", b"size: medium")}
    with pytest.raises(ArgumentError, match="is not the golden that was run"):
        await accept(emulator, "Stock check", folder=pulled)
    for name in ACCEPTABLE[:-1]:
        await accept(emulator, name, folder=pulled)
    assert writes(emulator) == []
    async with connect(emulator) as tools:
        assert (await tools.call("push_suite", path="suite"))["updates"] == len(ACCEPTABLE)
        assert set(await rerun(tools, *ACCEPTABLE)) == {"pass"}


SHORT = """\
# The shop's goldens.
conversations:
- conversation: Cancel
  turns:
  - user: Please cancel order A-1002
    tool_calls:
    -
      {
        "action": "lookup_order"
      }

  # Only after a yes.
  - user: Yes, please
    tool_calls:
    - action: cancel_order
      args: {order_id: A-1002}
      output: {cancelled: true}

# Policies.
- conversation: Policy
  turns:
  - user: What is your returns policy?
    agent: You can return unused items within 30 days for a full refund.  # legal wording
- conversation: Refund
  turns:
  - user: I would like a refund
    tool_calls:
    - {action: transfer_to_agent, agent: Returns agent}
"""


async def test_a_scrapi_file_keeps_its_form_and_its_comments(emulator, folder):
    write(folder, {"shop.yaml": SHORT})
    names = ("Cancel", "Policy", "Refund")
    async with connect(emulator) as tools:
        await tools.call("push_suite", path="suite")
        await rerun(tools, *names)
        for name in names:
            await accept(emulator, name, folder=folder)
        await tools.call("push_suite", path="suite")
        assert set(await rerun(tools, *names)) == {"pass"}
    text = (folder / "shop.yaml").read_text()
    start = SHORT.partition("\n  # Only")[0]
    moved = "    - action: cancel_order\n      args:\n        order_id: A-1002\n"
    moved += "      output:\n        cancelled: true\n"
    assert text.startswith(f"{start}{moved}\n  # Only after a yes.\n  - user: Yes, please\n\n# Policies.\n")
    assert "returned items.  # legal wording\n" in text
    assert text.endswith("    - {action: transfer_to_agent, agent: Billing agent}\n")


async def test_comments_outlive_a_removed_call_below_a_block_of_text(emulator, folder):
    kept = """\
conversations:
  - conversation: Hours
    turns:
      - user: Hello
        agent: >-
          Hello! I can help with orders, returns,
          products and billing.
"""
    removed = "        tool_calls:\n          # only after a yes\n          - action: cancel_order\n"
    rest = "\n  # Kept by the shop team.\n  - conversation: Other\n    turns:\n      - user: Hello\n"
    write(folder, {"shop.yaml": kept + removed + rest})
    async with connect(emulator) as tools:
        await tools.call("push_suite", path="suite")
        await rerun(tools, "Hours")
    await accept(emulator, "Hours", folder=folder)
    assert (folder / "shop.yaml").read_text() == f"{kept}  # only after a yes\n{rest}"


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: "\ufeff" + text.replace("\n", "\r\n"), id="Windows"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="carriage returns"),
        pytest.param(
            lambda text: text.replace("Name: ", "Name:\t").replace("smoke", "smoke\t# a"), id="tabs"
        ),
        pytest.param(lambda text: f"%YAML 1.1\n--- # mine\n{text}---\n", id="document marks"),
        pytest.param(lambda text: yaml.safe_dump(yaml.safe_load(text), indent=4), id="wide dashes"),
    ],
)
async def test_only_the_accepted_value_changes_however_the_file_was_saved(emulator, pulled, saved):
    before = saved((pulled / STOCK).read_text()).encode()
    (pulled / STOCK).write_bytes(before)
    await accept(emulator, "Stock check", folder=pulled)
    assert (pulled / STOCK).read_bytes() == before.replace(b"size: M", b"size: medium") != before


async def test_steps_that_an_alias_shares_are_not_changed_for_both(emulator, folder):
    text = "conversations:\n- conversation: A\n  turns: &both\n  - user: When is the store open?\n"
    text += "- conversation: B\n  turns: *both\n"
    async with connect(emulator) as tools:
        await tools.call("push_suite", path=write(folder, {"a.yaml": text}).name)
        await rerun(tools, "A")
    with pytest.raises(ArgumentError, match="YAML alias"):
        await accept(emulator, "A", folder=folder)
    assert (folder / "a.yaml").read_text() == text


async def test_a_snapshot_is_accepted_into_a_folder_offline_or_into_an_unedited_app(emulator, pulled):
    snapshot = pulled.parent / "run.zip"
    async with session_for(emulator) as session:
        await save_snapshot(session, "latest", snapshot)
    async with Client() as offline:
        await offline.accept("Stock check", run=snapshot, folder=pulled)
    assert "size: medium" in (pulled / STOCK).read_text()
    assert (await accept(emulator, "Store hours", run=snapshot)).written
    assert len(held(emulator)["Store hours"]["golden"]["turns"][0]["steps"]) == 3
    async with session_for(emulator) as session:
        await suite_push(session, pulled)
    with pytest.raises(ArgumentError, match="edited after this run"):
        await accept(emulator, "Stock check", run=snapshot)
    async with session_for(emulator, app=f"{APP}-2") as session:
        with pytest.raises(ArgumentError, match="not of --app"):
            await job.accept(session, "Store hours", run=snapshot)


def test_a_redacted_snapshot_is_refused(tmp_path):
    run_cli("snapshot", "--demo", "--redact", "-o", tmp_path / "run.zip")
    assert (
        "is redacted" in run_cli("accept", "Stock check", "--run", tmp_path / "run.zip", "--dry-run").stderr
    )


def test_the_command_takes_several_and_needs_leave_only_to_write():
    assert "--allow-write" in run_cli("accept", "Stock check", "--demo").stderr
    result = run_cli("accept", "Warranty", "Stock check", "--demo", "--dry-run")
    assert result.exit_code == 1
    assert 'args.size: "M" → "medium"' in result.stdout
    assert "hallucination" in result.stdout


async def test_the_client_accepts():
    async with Client(demo=True, allow_write=True) as ces:
        (accepted,) = (await ces.accept("Stock check", turns=[2])).accepted
        assert accepted.written
        with pytest.raises(ArgumentError, match="edited after this run"):
            await ces.accept(accepted.result)
