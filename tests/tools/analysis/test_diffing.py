"""The diff of two states of the app, wherever each comes from."""

import json
import re
from random import Random
from textwrap import indent

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import connect, run_cli, size
from tests.support.pushes import CODE, FAILED, INSTRUCTION, PASSED, PHONE, PRICE, PRICE_LINE, Harbour
from tests.support.reporting import command
from tests.support.samples import APP

TOOL = "diff_app"
DESK = "agents/Front_desk/instruction.txt"
BOOK = "tools/book/python_function/python_code.py"
KEY = "AIzaSyD4kq9Zx7Lw2Pn8Vb3Tm6Rc1Hj5Fg0Ue9W"


@pytest.fixture
def harbour():
    return Harbour()


async def ask(harbour, **arguments):
    async with connect(harbour.emulator, schemas="full") as tools:
        return await tools.call(TOOL, **arguments)


def changed(reply):
    return [line for line in reply.get("diff", "").splitlines() if re.match(r"[-+](?![-+]{2} )", line)]


def paths(reply):
    return [(each["path"], each["change"]) for each in reply.get("files", [])]


def patched(text, diff):
    """Applies one file's hunks, and checks every line number and line of context on the way."""
    old, new, done = text.splitlines(), [], 0
    for head, body in re.findall(r"^@@ (.*) @@\n((?:[-+ ].*\n)*)", diff, re.MULTILINE):
        start, length, new_start, new_length = map(int, re.findall(r"\d+", head))
        was, now = ([line[1:] for line in body.splitlines() if line[0] != other] for other in "+-")
        start -= bool(length)
        new += old[done:start]
        assert (old[start : start + length], len(now), new_start - bool(now)) == (was, new_length, len(new))
        new, done = new + now, start + length
    return new + old[done:]


async def test_by_default_it_is_the_newest_run_against_its_baseline(harbour):
    harbour.rewrite("Rule 1 ", "Rule one ", day=19)
    harbour.run(20, PASSED)
    harbour.rewrite(PRICE, PHONE)
    harbour.run(21, FAILED)
    harbour.rewrite("Rule 2 ", "Rule two ", day=21)
    reply = await ask(harbour)
    assert reply["headline"] == "1 file changed from r20 (draft) to r21 (draft): 1 line added, 1 removed."
    assert reply["diff"].startswith(
        f"--- a/{DESK}\n+++ b/{DESK}\n@@ -{PRICE_LINE - 3},7 +{PRICE_LINE - 3},7 @@\n"
    )
    assert changed(reply) == [f"-{PRICE}", f"+{PHONE}"]
    assert await ask(harbour, before=reply["before"], after=reply["after"]) == reply


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        ("one", "two", ["two"]),
        ("Build 1", "draft", ["two", "r21", "draft"]),
        ("r20", "versions/latest", ["two"]),
        (f"{APP}/versions/two", "latest", ["r21"]),
        ("", "two", ["two"]),
        ("", "DRAFT", ["r21", "draft"]),
        ("one", "", ["two", "r21"]),
    ],
)
async def test_a_side_is_a_run_a_version_or_the_draft(harbour, before, after, added):
    harbour.save("one", day=19, display_name="Build 1")
    harbour.run(20, PASSED)
    harbour.rewrite("# Hire\n", "# Hire\ntwo\n")
    harbour.save("two", hour=10)
    harbour.rewrite("two\n", "two\nr21\n", hour=11)
    harbour.run(21, FAILED)
    harbour.rewrite("r21\n", "r21\ndraft\n", day=21)
    assert changed(await ask(harbour, before=before, after=after)) == [f"+{line}" for line in added]


@pytest.mark.parametrize("logged", [True, False])
async def test_after_an_overwrite_the_version_that_the_import_saved_is_the_baseline(harbour, logged):
    harbour.run(20, PASSED)
    harbour.overwrite({"Front desk": {"instruction": INSTRUCTION.replace(PRICE, PHONE)}}, logged=logged)
    harbour.save("same", hour=11)
    harbour.run(21, FAILED)
    reply = await ask(harbour)
    assert (reply["before"], paths(reply)) == (f"{APP}/versions/auto-20", [(DESK, "changed")])


async def test_a_run_is_known_by_the_version_that_a_later_import_saved(harbour):
    harbour.save("one", day=19)
    harbour.rewrite(PRICE, PHONE, day=19, hour=12)
    harbour.run(20, FAILED)
    run = harbour.emulator.get(f"{APP}/evaluationRuns/r20")
    harbour.overwrite({"Front desk": {"instruction": "Something else."}}, logged=False)
    harbour.emulator.put(run)
    assert changed(await ask(harbour, before="one", after="r20")) == [f"-{PRICE}", f"+{PHONE}"]


async def test_without_the_changelog_a_version_stands_in_and_the_reply_says_so(harbour):
    harbour.save("one", day=19)
    harbour.run(20, PASSED)
    harbour.rewrite(PRICE, PHONE)
    harbour.run(21, FAILED)
    harbour.emulator.inject(Fault(path="/changelogs", status=403))
    reply = await ask(harbour)
    assert changed(reply) == [f"-{PRICE}", f"+{PHONE}"]
    assert "as far as can be told" in reply["headline"]
    assert "the version one (2026-09-19 08:00) stands in" in reply["_warnings"][-1]


@pytest.mark.parametrize("is_overwritten", [False, True])
async def test_a_renamed_resource_is_an_edit(harbour, is_overwritten):
    harbour.save("one")
    fields = {"displayName": "Reception", "instruction": INSTRUCTION.replace(PRICE, PHONE)}
    harbour.overwrite({"Front desk": fields}) if is_overwritten else harbour.edit("Front desk", **fields)
    reply = await ask(harbour, before="one", after="draft")
    assert {change for _, change in paths(reply)} == {"renamed"}
    assert changed(reply) == [
        '-  "displayName": "Front desk",',
        '+  "displayName": "Reception",',
        f"-{PRICE}",
        f"+{PHONE}",
    ]
    assert f"--- a/{DESK}\n+++ b/agents/Reception/instruction.txt\n" in reply["diff"]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"instruction": INSTRUCTION.replace("\n", "\r\n")},
        {"childAgents": [], "description": "", "llmAgent": {}, "generatedSummary": "Hires boats."},
        {"tools": [f"{APP}/tools/end_session", f"{APP}/tools/book"]},
    ],
)
async def test_an_update_that_changed_nothing_is_no_edit(harbour, fields):
    harbour.edit("Front desk", day=19, tools=[f"{APP}/tools/book", f"{APP}/tools/end_session"])
    harbour.run(20, PASSED)
    harbour.edit("Front desk", **fields)
    harbour.run(21, FAILED)
    async with connect(harbour.emulator) as tools:
        reply, compared = await tools.call(TOOL), await tools.call("compare_evaluation_runs")
    assert (reply["headline"].startswith("Nothing changed"), "changes" in compared) == (True, False)


async def test_renaming_an_agent_leaves_a_tool_of_its_name_alone(harbour):
    harbour.create("agents/booker", displayName="book", instruction="Book things for people.")
    harbour.save("one")
    harbour.edit("book", displayName="Booking")
    reply = await ask(harbour, before="one", after="draft")
    assert changed(reply) == ['-  "displayName": "book",', '+  "displayName": "Booking",']


async def test_a_path_that_does_not_spell_its_resource_is_given_with_the_name(harbour):
    labels = ["予約担当", "料金担当"]
    for number, label in enumerate(labels):
        harbour.create(f"agents/a{number}", displayName=label, instruction=f"{label}です。")
    harbour.save("one")
    for label in labels:
        harbour.edit(label, instruction=f"{label}ではありません。")
    reply = await ask(harbour, before="one", after="draft")
    assert [each["resource"] for each in reply["files"]] == labels
    assert re.findall(r"@@ (\w+)\n", reply["diff"]) == labels


async def test_two_callbacks_swapped(harbour):
    harbour.save("one")
    harbour.edit(
        "Front desk", beforeModelCallbacks=harbour.resource("Front desk")["beforeModelCallbacks"][::-1]
    )
    reply = await ask(harbour, before="one", after="draft")
    assert [change for _, change in paths(reply)] == ["changed", "renamed", "renamed"]
    assert reply["files"][1]["was"].endswith("before_model_callbacks_02/python_code.py")
    removed, added = ([line[1:] for line in changed(reply) if line[0] == sign] for sign in "-+")
    assert sorted(removed) == sorted(added) != []


async def test_a_key_is_hidden_and_the_lines_after_it_keep_their_numbers(harbour):
    pem = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 3
        + "-----END PRIVATE KEY-----"
    )
    harbour.recode("def book", f'PEM = """{pem}"""\ndef book', day=19)
    harbour.save("one")
    harbour.recode("/v1/book", f"/v1/book?key={KEY}")
    reply = await ask(harbour, before="one", after="draft")
    assert (KEY in str(reply), "MIIE" in str(reply), "?key=[hidden" in reply["diff"]) == (False, False, True)
    assert "@@ -7,4 +7,4 @@" in reply["diff"]


@pytest.mark.parametrize("seed", range(5))
async def test_applying_the_diff_gives_the_new_file(harbour, seed):
    random, lines = Random(seed), INSTRUCTION.splitlines()
    for _ in range(random.randint(1, 12)):
        start = random.randint(0, len(lines))
        lines[start : start + random.randint(0, 4)] = random.choices(
            ["", "- a", "+ b", "@@ c", "語"], k=random.randint(0, 4)
        )
    harbour.save("one")
    harbour.edit("Front desk", instruction="\n".join(lines) + "\n")
    assert patched(INSTRUCTION, (await ask(harbour, before="one", after="draft"))["diff"]) == lines


@pytest.mark.parametrize("budget", [30_000, 4000])
async def test_a_large_diff_lists_its_files_and_its_pages_hold_all_of_it(harbour, budget):
    lines = [f"Line {n} of a long new instruction, about something else." for n in range(400)]
    harbour.save("one")
    harbour.edit("Front desk", instruction="\n".join(lines))
    harbour.recode("/v1/", "/v2/")
    sides = {"before": "one", "after": "draft"}
    async with connect(harbour.emulator, max_result_chars=budget) as tools:
        first = await tools.call(TOOL, **sides)
        total = int(re.search(r"page 1 of (\d+)", first["more"])[1])
        pages = [first, *[await tools.call(TOOL, **sides, page=page) for page in range(2, total + 1)]]
        assert f"has {total} pages" in await tools.error(TOOL, **sides, page=total + 1)
        one = await tools.call(TOOL, **sides, path=f"{BOOK}:5")
    assert paths(first) == [(DESK, "changed"), (BOOK, "changed")]
    assert max(map(size, pages)) <= min(budget, 16_000)
    assert [line[1:] for page in pages for line in changed(page) if line[0] == "+"][:-1] == lines
    assert (paths(one), "more" in one) == ([(BOOK, "changed")], False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"before": "Nightly 2026-09-1"}, "No run or version"),
        ({"before": "Auto-created before import"}, "display name of 2 app versions"),
        (
            {"path": "agents/Return_agent/instruction.txt"},
            "Did you mean 'agents/Returns_agent/instruction.txt'",
        ),
        ({"after": "v1"}, "No earlier run or version differs"),
        ({"before": "."}, "No run or version"),
        ({"before": f"{APP}/agents/a"}, "is not the name of any evaluation run"),
    ],
)
async def test_what_cannot_be_compared_is_refused_with_its_cause(emulator, arguments, message):
    async with connect(emulator) as tools:
        assert message in await tools.error(TOOL, **arguments)


def export(folder, instruction=INSTRUCTION, **more):
    """The harbour as a team keeps it: in YAML, with file names of its own."""
    callbacks = "".join(
        f"- description: {about}\n  pythonCode: agents/desk/{about}.py\n" for about in ("Night", "Greeting")
    )
    desk = Harbour().resource("Front desk")["beforeModelCallbacks"]
    files = {
        "app.yaml": "# Ours.\ndisplayName: Harbour\nrootAgent: Front desk\n",
        "agents/desk/desk.yaml": "# Ours.\n\ndisplayName: Front desk\ninstruction: agents/desk/prompt.txt\n"
        f"tools:\n- book\nbeforeModelCallbacks:\n{callbacks}",
        "agents/desk/prompt.txt": instruction,
        **{f"agents/desk/{each['description']}.py": each["pythonCode"] for each in desk},
        "tools/book/book.json": json.dumps(
            {"pythonFunction": {"name": "book", "pythonCode": BOOK}, "displayName": "book"}
        ),
        BOOK: CODE,
    }
    for path, text in (files | more).items():
        if text is not None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def printed(harbour, *arguments):
    done = command(harbour.emulator, "diff", *arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    "saved",
    [INSTRUCTION, INSTRUCTION.replace("\n", "\r\n").encode("utf-8-sig"), INSTRUCTION.encode("utf-16")],
)
def test_a_folder_of_the_same_app_shows_no_difference(harbour, tmp_path, saved):
    assert printed(harbour, "draft", export(tmp_path, saved))["headline"].startswith("Nothing changed")


def test_a_folder_keeps_its_own_paths_and_lines(harbour, tmp_path):
    export(tmp_path, INSTRUCTION.replace(PRICE, PHONE), **{BOOK: CODE.replace("/book", f"/book?key={KEY}")})
    settings = tmp_path / "agents/desk/desk.yaml"
    settings.write_text(settings.read_text().replace("- book\n", "- book\n- end_session\n"))
    reply = printed(harbour, "draft", tmp_path)
    assert [path for path, _ in paths(reply)] == ["agents/desk/desk.yaml", "agents/desk/prompt.txt", BOOK]
    (start, body), *_ = re.findall(r"@@ -\S+ \+(\d+),\d+ @@\n((?:[+ ].*\n)*)", reply["diff"])
    assert int(start) + body.splitlines().index("+- end_session") == 7
    assert KEY not in str(reply)


def test_an_instruction_among_the_settings_has_that_files_path_and_lines(harbour, tmp_path):
    settings = export(tmp_path, **{"agents/desk/prompt.txt": None}) / "agents/desk/desk.yaml"
    inline = "|\n" + indent(INSTRUCTION.replace(PRICE, PHONE), "  ").rstrip()
    settings.write_text(settings.read_text().replace("agents/desk/prompt.txt", inline))
    reply = printed(harbour, "draft", tmp_path)
    assert paths(reply) == [("agents/desk/desk.yaml", "changed")]
    line = settings.read_text().splitlines().index(f"  {PHONE}") + 1
    assert f" +{line - 3},7 @@" in reply["diff"]


def test_a_resource_that_cannot_be_read_is_not_deleted_whatever_its_folder_is_called(harbour, tmp_path):
    reply = printed(harbour, "draft", export(tmp_path, **{"agents/desk/desk.yaml": "a: [\n"}))
    assert ("files" in reply, reply["_warnings"][0].endswith("not compared: agents/desk.")) == (False, True)


def test_what_a_folder_lacks_is_not_taken_to_be_deleted(harbour, tmp_path):
    export(
        tmp_path,
        **{
            "agents/desk/prompt.txt": None,
            "tools/book/book.json": None,
            "tools/book/book.json.tftpl": "${x}",
        },
    )
    reply = printed(harbour, "draft", tmp_path)
    assert re.fullmatch("Nothing changed .*, as far as can be told.", reply["headline"])
    assert reply["_warnings"][0].endswith("not compared: tools/book, agents/desk/prompt.txt.")


def test_two_folders_need_no_app_and_their_text_stays_inert(tmp_path):
    done = run_cli(
        "diff", export(tmp_path / "a"), export(tmp_path / "b", INSTRUCTION.replace(PRICE, "\tx\x1b[2J"))
    )
    assert f"\n-{PRICE}\n+\tx\\x1b[2J\n" in done.stdout
    assert "holds no exported app" in run_cli("diff", tmp_path / "a", tmp_path / "b" / "agents").stderr


def test_a_snapshot_holds_the_app_as_its_run_saw_it(harbour, tmp_path):
    harbour.run(20, PASSED)
    harbour.rewrite(PRICE, PHONE)
    assert command(harbour.emulator, "snapshot", "-o", tmp_path / "run.zip").exit_code == 0
    done = run_cli("diff", tmp_path / "run.zip", export(tmp_path / "app", INSTRUCTION + "New.\n"), "--json")
    assert changed(json.loads(done.stdout)) == ["+New."]


def test_the_app_tells_what_a_snapshot_of_format_1_lacks(emulator, request, tmp_path):
    old = request.config.rootpath / "tests/released/snapshot-v1.zip"
    assert command(emulator, "diff", old, "draft").stdout.startswith("Nothing changed from Nightly")
    assert "Save the run again, or name a version" in run_cli("diff", old, export(tmp_path)).stderr
