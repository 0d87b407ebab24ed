"""Any reply that Google's schema allows is passed on whole, analysed and drawn."""

from random import Random

from ces_mcp.emulator.search.corpus import LOCATION
from ces_mcp.emulator.search.sample import ANSWER, BASELINE, SESSION
from ces_mcp.jobs.search import view as views
from ces_mcp.render.terminal import show
from tests.support.clients import connect
from tests.support.generated import generate
from tests.support.search import view_of

SEEDS = range(25)


def generated(message, seed, **fields):
    return generate("discoveryengine", message, Random(seed), size=400) | fields


async def test_answers(emulator, capsys):
    async with connect(emulator, max_result_chars=0) as tools:
        for seed in SEEDS:
            answer = emulator.put(generated("Answer", seed, name=ANSWER))
            emulator.put(generated("Session", seed, name=SESSION))
            assert await tools.call("get_answer", name=ANSWER) == answer
            await tools.call("list_answers", parent=SESSION)
            reply = await tools.call("explain_answer", name=ANSWER)
            assert all(claim["text"] in answer["answerText"] for claim in reply["claims"])
            show(view_of(views.explain_answer, reply))
    assert capsys.readouterr().out.count("Answer 1  ") == len(SEEDS)


async def test_evaluations(emulator, capsys):
    async with connect(emulator, max_result_chars=0) as tools:
        previous = BASELINE
        for seed in SEEDS:
            name = f"{LOCATION}/evaluations/{seed}"
            evaluation = emulator.put(generated("Evaluation", seed, name=name, state="SUCCEEDED"))
            results = generated("ListEvaluationResultsResponse", seed).get("evaluationResults", [])
            for index, result in enumerate(results):
                emulator.put(result | {"name": f"{name}/results/{index}"})
            assert await tools.call("get_search_evaluation", name=name) == evaluation
            listed = await tools.call("list_search_evaluation_results", evaluation=name)
            assert listed.get("evaluationResults", []) == results
            summary = await tools.call("summarize_search_evaluation", name=name)
            assert summary["queryCount"] == len(results)
            comparison = await tools.call("compare_search_evaluations", baseline=previous, candidate=name)
            show(view_of(views.search_summary, summary))
            show(view_of(views.search_compare, comparison))
            previous = name
    assert capsys.readouterr().out.count("Search comparison") == len(SEEDS)
