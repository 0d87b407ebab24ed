import base64
import os

import pytest

from ces_mcp.emulator import SAMPLE_APP, Fault
from ces_mcp.jobs.goldens.reader import read
from ces_mcp.jobs.goldens.template import EXAMPLES
from ces_mcp.jobs.goldens.writer import HEADER, for_spreadsheet
from tests.support.clients import connect, size
from tests.support.samples import as_written

TEMPLATE = for_spreadsheet(EXAMPLES)
OVERWRITE = {"conflictResolutionStrategy": "OVERWRITE"}


def sheet(*rows):
    return "\n".join(["Display Name;Turn Index;Action Type;Text Content;Evaluation ID", *rows])


def uploads(emulator):
    return [request.json() for request in emulator.requests if request.method != "GET"]


async def test_names_are_checked_with_the_nearest_offered(emulator):
    text = TEMPLATE.replace("lookup_order", "lookup_ordr", 1).replace("Returns agent", "Return agent", 1)
    async with connect(emulator) as tools:
        reply = await tools.call("validate_golden_csv", csv=text.replace("Smoke tests", "Smoke test"))
    assert (reply["valid"], reply["namesChecked"]) == (False, True)
    assert [(p["row"], p["severity"], p["message"].partition("mean ")[2]) for p in reply["problems"]] == [
        (2, "warning", "'Smoke tests'?"),
        (7, "error", "'lookup_order'?"),
        (14, "error", "'Returns agent'?"),
    ]


async def test_validation_needs_no_credentials_even_with_a_default_app(emulator):
    async with connect(emulator, access_token=None) as tools:
        reply = await tools.call("validate_golden_csv", csv=TEMPLATE)
    assert (reply["valid"], reply["namesChecked"], reply["evaluationCount"]) == (True, False, 2)
    assert "not checked" in reply["_warnings"][0]
    assert not emulator.requests


async def test_a_rare_problem_among_thousands_survives_the_budget(emulator):
    rows = [f"Case {n};1;INPUT_TXT;hi" for n in range(2000)]
    async with connect(emulator, app="") as tools:
        arguments = {"csv": sheet(*rows, "Last;2;INPUT_TEXT;hi")}
        reply = await tools.call("validate_golden_csv", **arguments)
        last = await tools.call("validate_golden_csv", **arguments, part="/problems@2001")
    assert size(reply) <= 30_000
    assert reply["errorCount"] == 2001
    assert len(reply["problems"]) >= 50
    errors = [(g["column"], g["count"]) for g in reply["byColumn"] if g["severity"] == "error"]
    assert errors == [("action_type", 2000), ("turn_index", 1)]
    assert last["_part"]["value"][0]["row"] == 2002


async def test_paths_are_confined(emulator, tmp_path, monkeypatch):
    for folder in ("work", "extra", "private"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{folder}.csv").write_text(TEMPLATE)
    (tmp_path / "work/link.csv").symlink_to(tmp_path / "private/private.csv")
    os.mkfifo(tmp_path / "work/pipe")
    monkeypatch.chdir(tmp_path / "work")
    async with connect(emulator, file_root=tmp_path / "extra") as tools:
        for path in ("work.csv", "extra.csv", str(tmp_path / "extra/extra.csv")):
            assert (await tools.call("validate_golden_csv", path=path))["valid"]
        assert "outside" in await tools.error("validate_golden_csv", path="../private/private.csv")
        assert "outside" in await tools.error("validate_golden_csv", path="link.csv")
        assert "regular file" in await tools.error("validate_golden_csv", path="pipe")
        assert "No such file" in await tools.error("validate_golden_csv", path="-")
        assert "either" in await tools.error("validate_golden_csv", path="work.csv", csv="x")
    async with connect(emulator, transport="http") as tools:
        assert "HTTP" in await tools.error("import_golden_csv", path="work.csv")


async def test_imported_goldens_are_as_previewed_and_pass(emulator):
    async with connect(emulator) as tools:
        preview = (await tools.call("validate_golden_csv", csv=TEMPLATE, full=True))["evaluations"]
        imported = [e["name"] for e in (await tools.call("import_golden_csv", csv=TEMPLATE))["evaluations"]]
        stored = [await tools.call("get_evaluation", name=name) for name in imported]
        await tools.call("run_evaluation", evaluations=imported, appVersion="v1")
        await tools.call("wait_for_evaluation_run", name="latest")
        run = await tools.call("get_evaluation_run", name="latest")
    assert [as_written(e["golden"]) for e in stored] == [e["golden"] for e in preview]
    assert stored[0]["evaluationDatasets"] == [f"{SAMPLE_APP}/evaluationDatasets/smoke"]
    assert run["progress"]["passedCount"] == 2


async def test_the_upload_is_the_documented_form_with_skip_explicit(emulator):
    async with connect(emulator) as tools:
        reply = await tools.call(
            "import_golden_csv", csv=sheet("New;1.0;input_text;'=1+1", "Warranty;1;input_text;x")
        )
    [body] = uploads(emulator)
    assert body["importOptions"] == {"conflictResolutionStrategy": "SKIP"}
    lines = base64.b64decode(body["csvContent"]).decode().splitlines()
    assert lines == [HEADER.strip(), "New" + "," * 16, ",1,INPUT_TEXT,,,,,,=1+1" + "," * 8]
    assert (reply["planned"], reply["importedCount"]) == ({"create": 1, "skip": 1}, 1)


async def test_errors_refusals_and_dry_runs_upload_nothing(emulator):
    greeting = sheet("Greeting;1;INPUT_TEXT;hi")
    async with connect(emulator) as tools:
        assert "row 2, turn_index" in await tools.error("import_golden_csv", csv=sheet("A;2;INPUT_TEXT;hi"))
        assert "no tool is called" in await tools.error("import_golden_csv", csv=greeting, **OVERWRITE)
        assert "scenario" in await tools.error(
            "import_golden_csv", csv=sheet("Find a gift;1;INPUT_TEXT;a"), **OVERWRITE
        )
        crossed = sheet("Warranty;1;INPUT_TEXT;hi;store-hours")
        assert "not clear" in await tools.error("import_golden_csv", csv=crossed, force=True, **OVERWRITE)
    async with connect(emulator, allow_delete=False) as tools:
        assert "--allow-delete" in await tools.error(
            "import_golden_csv", csv=greeting, force=True, **OVERWRITE
        )
        dry = await tools.call("import_golden_csv", csv=greeting, dryRun=True, **OVERWRITE)
    assert [(item["action"], item["conflictsWith"]) for item in dry["plan"]] == [("overwrite", ["greeting"])]
    assert (dry["wouldBeRefused"], "would be refused" in dry["_warnings"][0]) == (True, True)
    assert uploads(emulator) == []


@pytest.mark.parametrize(("title", "force"), [("Warranty", False), ("Greeting", True)])
async def test_overwrite_replaces_the_stored_golden(emulator, title, force):
    async with connect(emulator) as tools:
        await tools.call("import_golden_csv", csv=sheet(f"{title};1;INPUT_TEXT;hi"), force=force, **OVERWRITE)
        stored = await tools.call("get_evaluation", name=title.lower())
    assert stored["golden"] == {"turns": [{"steps": [{"userInput": {"text": "hi"}}]}]}


async def test_a_second_import_of_a_file_sends_nothing(emulator):
    async with connect(emulator) as tools:
        await tools.call("import_golden_csv", csv=TEMPLATE)
        again = await tools.call("import_golden_csv", csv=TEMPLATE)
    assert (again["complete"], again["planned"], again["importedCount"]) == (True, {"skip": 2}, 0)
    assert len(uploads(emulator)) == 1


async def test_partial_failure_is_reported(emulator):
    async with connect(emulator) as tools:
        reply = await tools.call(
            "import_golden_csv", csv=sheet("A;1;INPUT_TEXT;a", "B;1;INPUT_TEXT;b;" + "x" * 70)
        )
    assert (reply["importedCount"], reply["failureCount"]) == (1, 1)
    assert "'B'" in reply["errors"][0]


async def test_an_import_that_cannot_see_what_is_stored_uploads_nothing(emulator):
    emulator.faults.append(Fault(method="GET", path="/evaluations$", status=403))
    async with connect(emulator) as tools:
        await tools.error("import_golden_csv", csv=TEMPLATE, **OVERWRITE)
    assert uploads(emulator) == []


async def test_export_lists_losses_and_skips_scenarios(emulator):
    async with connect(emulator) as tools:
        reply = await tools.call("export_golden_csv", evaluations=["Order status", "warranty", "find-a-gift"])
        smoke = await tools.call("export_golden_csv", evaluationDataset="smoke")
        assert "not both" in await tools.error(
            "export_golden_csv", evaluations=["warranty"], evaluationDataset="smoke"
        )
        assert "not exist" in await tools.error(
            "export_golden_csv", evaluations=[f"{SAMPLE_APP}/evaluations/no"]
        )
    order, warranty = reply["evaluations"]
    assert {"what": "expected variables", "turns": [2]} in order["losses"]
    assert "losses" not in warranty
    assert [entry["evaluationId"] for entry in reply["skipped"]] == ["find-a-gift"]
    assert [golden.id for golden in read(smoke["csv"]).goldens] == ["greeting", "order-status", "stock-check"]


@pytest.mark.parametrize("upstream_page", [3, 100])
async def test_pages_join_into_the_whole_export_even_past_a_golden_too_large(emulator, upstream_page):
    emulator.quirks.max_page_size = upstream_page
    async with connect(emulator, max_result_chars=0) as tools:
        await tools.call("import_golden_csv", csv=sheet(f"Long;1;INPUT_TEXT;{'word ' * 2000};long"))
        whole = await tools.call("export_golden_csv")
    rows, token, too_large = "", "", []
    async with connect(emulator, max_result_chars=4000) as tools:
        while token is not None:
            page = await tools.call("export_golden_csv", pageToken=token)
            assert size(page) <= 4000
            assert "_omitted" not in page
            text, part = page.get("csv", ""), "tooLarge" in page and "/csv"
            too_large += page["evaluations"] if part else []
            while part:
                piece = (await tools.call("export_golden_csv", pageToken=token, part=part))["_part"]
                text, part = text + piece["value"], piece.get("next")
            rows, token = rows + text.removeprefix(HEADER), page.get("nextPageToken")
    assert HEADER + rows == whole["csv"]
    assert [entry["evaluationId"] for entry in too_large] == ["long"]


async def test_an_edited_export_overwrites_only_what_was_edited(emulator):
    lossy = emulator.get(f"{SAMPLE_APP}/evaluations/order-status")
    async with connect(emulator) as tools:
        edited = (await tools.call("export_golden_csv"))["csv"].replace("in medium?", "in large?")
        skipped = await tools.call("import_golden_csv", csv=edited)
        saved = await tools.call("import_golden_csv", csv=edited, **OVERWRITE)
        stored = await tools.call("get_evaluation", name="stock-check")
    assert (skipped["planned"], "OVERWRITE" in skipped["_warnings"][0]) == ({"skip": 13}, True)
    assert (saved["planned"], saved["importedCount"]) == ({"keep": 12, "overwrite": 1}, 1)
    assert "_warnings" not in saved
    assert stored["golden"]["turns"][1]["steps"][0]["userInput"]["text"].endswith("in large?")
    assert emulator.get(lossy["name"]) == lossy


@pytest.mark.parametrize(
    ("arguments", "action"),
    [('""a"": 1, ""b"": 2', "keep"), ('""b"": 2, ""a"": 1', "keep"), ('""a"": true, ""b"": 2', "overwrite")],
)
async def test_the_order_of_keys_is_no_edit_but_a_type_is(emulator, arguments, action):
    text = (
        "display_name,evaluation_id,turn_index,action_type,text_content,tool_name,tool_call_args_json\n"
        'A,a,1,INPUT_TEXT,hi,,\n,,1,EXPECTATION_TOOL_CALL,,check_stock,"{%s}"'
    )
    async with connect(emulator) as tools:
        await tools.call("import_golden_csv", csv=text % '""a"": 1, ""b"": 2')
        again = await tools.call("import_golden_csv", csv=text % arguments, **OVERWRITE)
    assert again["planned"] == {action: 1}


async def test_encodings_that_tie_upload_nothing(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.csv").write_bytes(sheet("A;1;INPUT_TEXT;Siparişim nerede?").encode("cp1254"))
    async with connect(emulator) as tools:
        assert (await tools.call("validate_golden_csv", path="g.csv"))["valid"] is False
        assert "cp1254 gives 'Siparişim'" in await tools.error("import_golden_csv", path="g.csv")
        assert not uploads(emulator)
        await tools.call("import_golden_csv", path="g.csv", encoding="cp1254")
    assert "Siparişim nerede?" in base64.b64decode(uploads(emulator)[0]["csvContent"]).decode()
