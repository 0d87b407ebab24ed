import io

import pytest
from rich.console import Console

from ces_mcp.emulator.search.corpus import ENGINE, LOCATION
from ces_mcp.emulator.search.sample import ANSWER, BASELINE, CANDIDATE
from ces_mcp.jobs.search import view as views
from tests.support.clients import connect
from tests.support.search import result, view_of

AWKWARD = "[red]x\x1b[2J"


def drawn(renderable, width=160):
    """With each run of spaces as one."""
    output = io.StringIO()
    Console(file=output, width=width, color_system=None).print(renderable)
    return "\n".join(" ".join(line.split()) for line in output.getvalue().split("\n"))


async def test_summary(emulator):
    async with connect(emulator) as tools:
        text = drawn(
            view_of(views.search_summary, await tools.call("summarize_search_evaluation", name=BASELINE))
        )
    assert "Queries 24, of which 8 found no target" in text
    assert "docNdcg 0.500 0.563 0.581 0.581" in text
    assert "0.000 shipping cost https://help.example.com/delivery p. 0" in text


async def test_a_failed_evaluation_shows_its_error_and_no_empty_tables(emulator):
    emulator.put({"name": BASELINE, "state": "FAILED", "error": {"message": "No such config."}})
    async with connect(emulator) as tools:
        text = drawn(
            view_of(views.search_summary, await tools.call("summarize_search_evaluation", name=BASELINE))
        )
    assert text.endswith("FAILED\nError No such config.\n")


async def test_a_comparison_fits_80_columns(emulator):
    async with connect(emulator) as tools:
        reply = await tools.call("compare_search_evaluations", baseline=BASELINE, candidate=CANDIDATE)
    text = drawn(view_of(views.search_compare, reply), width=80)
    assert text.startswith("Search comparison, by docNdcg.top10 BETTER")
    assert "docPrecision.top10 0.349 0.501 +0.153 +0.01..+0.29 8 1 better" in text
    assert "1.000 0.631 -0.369 which cards do you accept" in text


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        (
            ANSWER,
            ["weak 0.17 A courier collects the parcel from your home. [2] Returns", "Uncited\nMembers have"],
        ),
        (f"{ENGINE}/sessions/returns/answers/2", ["image/svg+xml, 91 bytes"]),
        (
            f"{ENGINE}/sessions/unanswered/answers/2",
            ["Classed as ADVERSARIAL_QUERY\n", "HARASSMENT: probability HIGH"],
        ),
    ],
)
async def test_answer(emulator, name, lines):
    async with connect(emulator) as tools:
        text = drawn(view_of(views.explain_answer, await tools.call("explain_answer", name=name)))
    assert all(line in text for line in lines), text


async def test_users_words_stay_text(emulator):
    for name, score in (("a", 0.2), ("b", 0.5)):
        evaluation = f"{LOCATION}/evaluations/{name}"
        emulator.put({"name": evaluation, "state": "SUCCEEDED", "errorSamples": [{"message": AWKWARD}]})
        emulator.put({"name": f"{evaluation}/results/0"} | result(AWKWARD, score, targets=[{"uri": AWKWARD}]))
    references = [{"chunkInfo": {"content": AWKWARD, "documentMetadata": {"title": AWKWARD}}}]
    citations = [{"endIndex": str(len(AWKWARD)), "sources": [{"referenceId": "0"}]}]
    emulator.put({"name": ANSWER, "answerText": AWKWARD, "citations": citations, "references": references})
    async with connect(emulator) as tools:
        texts = [
            drawn(view_of(views.search_summary, await tools.call("summarize_search_evaluation", name="a"))),
            drawn(
                view_of(
                    views.search_compare,
                    await tools.call("compare_search_evaluations", baseline="a", candidate="b"),
                )
            ),
            drawn(view_of(views.explain_answer, await tools.call("explain_answer", name=ANSWER))),
        ]
    assert [text.count(r"[red]x\x1b[2J") for text in texts] == [3, 1, 5]
    assert "\x1b" not in "".join(texts)
