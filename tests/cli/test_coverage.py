import json
import re

import pytest

from ces_mcp.emulator import Fault
from ces_mcp.emulator.search.sample import CANDIDATE
from ces_mcp.emulator.shop.parts import TOOLSET
from tests.support.clients import run_cli
from tests.support.gating import assert_ends
from tests.support.reporting import GOOD_RUN, HOSTILE, command
from tests.support.samples import APP
from tests.support.suites import CONVERSATIONS, calls, expects, exported_app, golden, user, write


def offline(folder):
    done = run_cli("coverage", folder, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def statuses(found):
    kinds = ("tools", "agents", "transfers", "guardrails")
    return {part["name"]: part["status"] for kind in kinds for part in found.get(kind, ())}


def test_an_exported_app_needs_no_credentials(tmp_path):
    stale = golden("Stale", [user("Hi"), calls("get_ballance")])
    system_tool = {"tools/end_session/end_session.json": {"name": "t2", "displayName": "end_session"}}
    found = offline(write(tmp_path, exported_app() | system_tool | {"evaluations/Stale/Stale.json": stale}))
    assert statuses(found) == {
        "branches_openBranch": "untouched",
        "branches_findBranch": "asserted",
        "get_balance": "asserted",
        "Cards": "asserted",
        "Front desk": "asserted",
        "Front desk → Cards": "asserted",
        "No pins": "untouched",
    }
    assert found["broken"] == [
        {"name": "Balance", "invalid": True},
        {"name": "Stale", "missing": ["get_ballance"]},
    ]
    assert found["inNoDataset"] == ["Stale"]
    assert not {"_warnings", "complete"} & found.keys()


def test_a_toolset_without_a_schema_counts_what_agents_name(tmp_path):
    toolset = {"name": "ts1", "displayName": "branches", "mcpToolset": {}}
    found = offline(write(tmp_path, exported_app() | {"toolsets/branches/branches.json": toolset}))
    assert statuses(found)["branches_findBranch"] == "asserted"
    assert "no schema that names every tool of branches" in found["_warnings"][0]


def test_a_file_that_cannot_be_read_is_owned_up_to(tmp_path):
    found = offline(write(tmp_path, exported_app() | {"evaluations/Cut/Cut.json": '{"displayName": "Cut'}))
    assert (found["counts"]["evaluations"], found["complete"]) == (2, False)
    assert "evaluations/Cut/Cut.json" in found["_warnings"][0]


@pytest.mark.parametrize(
    "slip",
    [
        {
            "displayName": "Slip",
            "golden": {"turns": [None, {"steps": [7, {"expectation": {"toolCall": "x"}}]}]},
        },
        {
            "displayName": "Slip",
            "tags": [None],
            "scenario": {"scenarioExpectations": [{"expectedResult": 1}]},
        },
    ],
)
def test_slips_in_hand_made_files_do_not_stop_the_count(tmp_path, slip):
    agent = {
        "displayName": "Cards",
        "tools": [None, 3],
        "toolsets": [{}],
        "childAgents": ["Cards", "Front desk"],
    }
    files = {"evaluations/Slip/Slip.json": slip, "agents/Cards/Cards.yaml": agent}
    found = offline(write(tmp_path, exported_app() | files))
    assert (found["counts"]["evaluations"], found["complete"]) == (3, False)


def test_a_suite_alone_is_set_against_the_app(emulator, tmp_path):
    operation = {"toolsetTool": {"toolset": "customer_records", "toolId": "update_address"}}
    moving = golden("Moving", [user("Hi"), expects(toolCall=operation), calls("end_session")])
    write(tmp_path, {"goldens.yaml": CONVERSATIONS, "moving.json": moving})
    found = json.loads(command(emulator, "coverage", tmp_path, "--json").stdout)
    assert {name for name, status in statuses(found).items() if status == "asserted"} == {
        *("check_stock", "customer_records_update_address"),
        *("Shop assistant", "Returns agent", "Shop assistant → Returns agent"),
    }
    assert "broken" not in found
    refused = run_cli("coverage", tmp_path)
    assert refused.exit_code == 2
    assert "--app" in refused.stderr


def test_a_folder_with_nothing_to_count_is_refused(emulator, tmp_path):
    assert "neither an exported app nor any evaluation" in command(emulator, "coverage", tmp_path).stderr
    assert run_cli("coverage", tmp_path / "missing").exit_code == 2
    assert "Give a snapshot with --run" in run_cli("coverage", tmp_path / "run.zip").stderr


def gate(emulator, run, rate, *options):
    return command(emulator, "gate", run, "--min-pass-rate", 0.5, "--min-coverage", rate, *options)


def test_the_gate_judges_the_share_of_tools_that_are_asserted(emulator):
    assert gate(emulator, GOOD_RUN, 9 / 11).exit_code == 0
    assert_ends(gate(emulator, GOOD_RUN, 0.82), 1, "Nothing checks redeem_voucher, send_return_label.")
    assert_ends(gate(emulator, GOOD_RUN, 80), 2, "from 0 to 1")
    assert_ends(command(emulator, "gate", "latest", "--min-coverage", 0), 1, "all must pass")
    assert_ends(command(emulator, "gate", CANDIDATE, "--min-coverage", 0), 2, "does not apply")


@pytest.mark.parametrize(
    ("path", "reason"), [("/tools$", "could not be read"), (":retrieveTools", "not all known")]
)
def test_the_gate_is_inconclusive_if_tools_are_not_known(emulator, path, reason):
    emulator.state.store.update(f"{APP}/agents/shop-assistant", toolsets=[{"toolset": TOOLSET}])
    emulator.inject(Fault(path=path, status=403))
    assert_ends(gate(emulator, GOOD_RUN, 0.5), 3, reason)


def section(file):
    return re.search(r'<section id="coverage".*?</section>', file.read_text(encoding="utf-8"), re.S)[0]


def test_a_snapshot_gives_the_gate_and_the_report_the_same_coverage(emulator, tmp_path):
    saved, live_page, page = tmp_path / "run.zip", tmp_path / "live.html", tmp_path / "saved.html"
    live = gate(emulator, GOOD_RUN, 0.9, "--snapshot", saved, "--html", live_page)
    offline = run_cli("gate", saved, "--min-pass-rate", 0.5, "--min-coverage", 0.9)
    assert_ends(offline, 1, live.stdout.splitlines()[-1])
    assert run_cli("report", saved, "-o", page).exit_code == 0
    assert section(page) == section(live_page)
    assert re.search(r"Exercised.*send_return_label.*Return a damaged item", section(page))


def test_names_are_only_text_in_the_report(emulator, tmp_path):
    emulator.state.store.update(f"{APP}/tools/redeem-voucher", displayName=HOSTILE)
    emulator.put(golden(HOSTILE, [user("Hi"), calls(f"{APP}/tools/<img>")], name=f"{APP}/evaluations/odd"))
    command(emulator, "report", "latest", "-o", tmp_path / "page.html")
    shown = section(tmp_path / "page.html")
    assert shown.count("&lt;script&gt;") == 4
    assert not re.search("<script|<img", shown)


def test_a_report_does_without_coverage(emulator, tmp_path):
    emulator.inject(Fault(path="/tools$", status=403))
    done = command(emulator, "report", "latest", "-o", tmp_path / "page.html")
    assert (done.exit_code, "Could not read the coverage" in done.stderr) == (0, True)
    assert 'id="coverage"' not in (tmp_path / "page.html").read_text(encoding="utf-8")
