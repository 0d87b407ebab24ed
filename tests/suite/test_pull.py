import asyncio
import json
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ces_mcp.domain.values import canonical
from ces_mcp.emulator import Emulator
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.job import suite_diff, suite_pull, suite_push
from tests.support.samples import APP, EVALUATION
from tests.support.suites import (
    CONVERSATIONS,
    calls,
    contents,
    edit,
    expects,
    golden,
    held,
    says,
    session_for,
    user,
    write,
)


async def pull(emulator, folder, **options):
    """After any pull, there is nothing left to push of what it wrote."""
    async with session_for(emulator) as session:
        pulled = await suite_pull(session, folder, **options)
        if not (pulled.not_rewritten or pulled.only_in_folder or session.journal.warnings):
            assert not (await suite_diff(session, folder)).differs
        pulled.add_notices(session.journal.warnings)
        return pulled


async def push(emulator, folder):
    async with session_for(emulator) as session:
        assert (await suite_push(session, folder)).complete


def plant(emulator, evaluation):
    emulator.put(evaluation | {"name": f"{APP}/evaluations/{len(held(emulator))}"})


TRAPS = [
    "no",
    "On",
    "007",
    "12:30",
    "2026-06-17",
    "1e3",
    "0o7",
    "null",
    "~",
    " a",
    "a ",
    "a: b",
    "# a",
    "<<",
    "=",
]
TRAPS += [
    "a\nb",
    "a\n\n# b\n",
    "\na",
    "a\n\n",
    "a\r\nb",
    "a\x85b",
    "\u2028",
    "\ufeff",
    "🙂",
    "-",
    "*a",
    "...",
    "'",
]
texts = st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)
scalars = (
    st.none()
    | st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False, allow_infinity=False)
)
values = st.recursive(
    scalars | texts | st.just(""),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
objects = st.dictionaries(texts, values, min_size=1, max_size=3)
tools = st.sampled_from(
    [
        {"tool": "check_stock"},
        {"tool": "end_session"},
        {"toolsetTool": {"toolset": "customer_records", "toolId": "update_address"}},
    ]
)
steps = st.one_of(
    texts.map(user),
    texts.map(says),
    objects.map(lambda variables: {"userInput": {"variables": variables}}),
    st.builds(
        lambda tool, args, note: expects(toolCall=tool | {"args": args}, note=note), tools, objects, texts
    ),
    st.builds(lambda tool, response: expects(toolResponse=tool | {"response": response}), tools, objects),
    st.just(expects(agentTransfer={"targetAgent": "Returns agent"})),
    st.just(expects(updatedVariables={}, agentResponseHallucinationMetricsConfigOverride={})),
)
turns = st.fixed_dictionaries(
    {"steps": st.lists(steps, min_size=1, max_size=3)},
    optional={"turnLevelMetricsThresholdsOverride": st.just({"semanticSimilaritySuccessThreshold": 0})},
)
scenarios = st.fixed_dictionaries(
    {"task": texts},
    optional={
        "maxTurns": st.integers(1, 100),
        "rubrics": st.lists(texts, min_size=1),
        "variableOverrides": objects,
    },
)
definitions = st.builds(
    dict.__or__,
    st.fixed_dictionaries(
        {}, optional={"description": texts, "tags": st.lists(texts, min_size=1, max_size=2)}
    ),
    st.lists(turns, min_size=1, max_size=3).map(lambda each: {"golden": {"turns": each}})
    | scenarios.map(lambda each: {"scenario": each}),
)


@settings(max_examples=20)
@given(st.dictionaries(texts, st.tuples(definitions, definitions), min_size=1, max_size=3))
def test_push_then_pull_is_the_identity(suite):
    """Each evaluation is created and then replaced, so the second pull edits the files of the first."""

    async def there_and_back(root):
        emulator = Emulator(sample=False)
        for round_ in (0, 1):
            wanted = {name: {"displayName": name} | versions[round_] for name, versions in suite.items()}
            await push(
                emulator, write(root / "out", {f"{n}.json": body for n, body in enumerate(wanted.values())})
            )
            await pull(emulator, root / "back")
            # Another library reads them, and by YAML 1.1, where more words are taken for something else.
            read = {
                body["displayName"]: body for body in map(yaml.safe_load, contents(root / "back").values())
            }
            assert json.dumps(canonical(read)) == json.dumps(canonical(wanted))

    with tempfile.TemporaryDirectory() as root:
        asyncio.run(there_and_back(Path(root)))


async def test_a_file_is_readable_and_holds_nothing_of_googles(folder):
    emulator = Emulator(sample=False)
    write(
        folder / "in",
        {"a.json": golden("A b", [user("One\nTwo"), calls("check-stock", z=4.0, a="no")], tags=["x"])},
    )
    await push(emulator, folder / "in")
    await pull(emulator, folder / "out")
    assert (folder / "out/evaluations/A_b/A_b.yaml").read_text() == (
        "displayName: A b\ntags:\n  - x\ngolden:\n  turns:\n    - steps:\n"
        "        - userInput:\n            text: |-\n              One\n              Two\n"
        "        - expectation:\n            toolCall:\n              tool: check_stock\n"
        '              args:\n                a: "no"\n                z: 4\n'
    )


async def test_an_unchanged_file_is_not_touched(emulator, pulled):
    before = {path: path.stat().st_ino for path in pulled.rglob("*.yaml")}
    emulator.state.store.update(EVALUATION, description="Sizes")
    assert (await pull(emulator, pulled)).updated == ["evaluations/Stock_check/Stock_check.yaml"]
    assert [path.name for path, inode in before.items() if path.stat().st_ino != inode] == [
        "Stock_check.yaml"
    ]


BY_HAND = """\
# The shop's own.
---
name: my-id
display_name: Mine   # short
tags: [a,   b]
golden:
  turns:
  - steps:
    - user_input: {text: 007}
    # The size matters.
    - expectation:
        tool_call:
          tool: check_stock
          args:
            size: M  # not L
    - expectation:
        note: goes
        noToolCalls: true

  # The second turn.
  - steps:
    - userInput:
        text: |
          # not a comment
          Bye
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_a_changed_file_keeps_its_comments_and_spelling(emulator, folder, newline):
    await push(emulator, write(folder, {"mine.yaml": BY_HAND.replace("\n", newline).encode()}))
    stored = held(emulator)["Mine"]
    first = stored["golden"]["turns"][0]["steps"]
    first[1]["expectation"]["toolCall"]["args"]["size"] = "no"
    first[2] = user("More")
    await pull(emulator, folder)
    gone = "expectation:\n        note: goes\n        noToolCalls: true"
    wanted = BY_HAND.replace("size: M  #", 'size: "no"  #').replace(gone, "userInput:\n        text: More")
    assert (folder / "mine.yaml").read_bytes().decode() == wanted.replace("\n", newline)


async def test_a_json_folder_stays_json(emulator, folder):
    text = '{\n    "_comment": "mine",\n    "displayName": "Greeting",\n    "tags": ["smoke"],\n    "golden": {}\n}\n'
    await pull(emulator, write(folder, {"a.json": text}), force=True)
    assert {Path(file).suffix for file in contents(folder)} == {".json"}
    assert (folder / "a.json").read_text().startswith(text.partition("{}")[0] + '{\n        "turns"')


async def test_a_scrapi_file_is_reported_and_not_rewritten(emulator, folder):
    await push(emulator, write(folder, {"shop.yaml": CONVERSATIONS}))
    held(emulator)["Jacket"]["tags"] = ["shop"]
    (change,) = (await pull(emulator, folder)).not_rewritten
    assert (change.file, list(map(str, change.edits))) == ("shop.yaml", ['tags: removed "p0"'])
    assert (folder / "shop.yaml").read_text() == CONVERSATIONS


async def test_a_membership_that_ended_goes_from_both_sides(emulator, pulled):
    stock = pulled / "evaluations/Stock_check/Stock_check.yaml"
    edit(stock, "tags:", "evaluationDatasets: [Smoke tests, Regression suite]\ntags:")
    held(emulator, "evaluationDatasets")["Smoke tests"]["evaluations"].remove(EVALUATION)
    assert len((await pull(emulator, pulled)).updated) == 2
    assert "evaluationDatasets: [Regression suite]" in stock.read_text()


async def test_no_display_name_chooses_a_path(folder):
    emulator = Emulator(sample=False)
    names = [
        "../../x",
        "..",
        "/etc/x",
        ".git",
        "Case",
        "case",
        "日本",
        "中国",
        "NUL",
        "app",
        "venv",
        "a" * 300,
    ]
    for name in names:
        plant(emulator, golden(name))
    await pull(emulator, folder)
    files = [Path(file) for file in contents(folder.parent)]
    assert {(file.parts[:2], len(file.parts)) for file in files} == {(("suite", "evaluations"), 4)}
    assert len({file.parent.name.casefold() for file in files}) == len(names)
    assert (await pull(emulator, folder)).unchanged == len(names)


async def test_no_link_leads_a_file_outside(emulator, folder):
    outside = folder.parent / "outside"
    outside.mkdir()
    (folder / "evaluations").mkdir()
    (folder / "evaluations/Greeting").symlink_to(outside)
    (folder / "evaluationDatasets").symlink_to(outside)
    with pytest.raises(ArgumentError, match="a link would lead it elsewhere"):
        await pull(emulator, folder)
    assert list(outside.iterdir()) == []


async def test_an_unreadable_file_stops_a_pull_and_a_new_one_is_kept(emulator, folder):
    write(folder, {"a.json": "{", "b.json": golden("Draft")})
    with pytest.raises(ArgumentError, match="nothing was pulled"):
        await pull(emulator, folder)
    (folder / "a.json").unlink()
    assert [item.file for item in (await pull(emulator, folder)).only_in_folder] == ["b.json"]


async def test_a_reference_to_what_is_gone_is_kept_as_a_path(emulator, folder):
    emulator.state.store.discard(f"{APP}/tools/check-stock")
    (notice,) = (await pull(emulator, folder)).notices
    assert notice.endswith("check will refuse them: Stock check.")
    assert "tool: tools/check-stock" in (folder / "evaluations/Stock_check/Stock_check.yaml").read_text()
