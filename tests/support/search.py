"""Bodies for the tests of Vertex AI Search."""

from typing import get_type_hints

from ces_mcp.emulator.search.corpus import ENGINE, LOCATION, uri_of
from ces_mcp.emulator.search.sample import QUERY_SET
from ces_mcp.jobs.search.metrics import CUTOFFS, QueryResult, score
from ces_mcp.models import search


def sample_query(text, *documents):
    return {"queryEntry": {"query": text, "targets": [{"uri": uri_of(document)} for document in documents]}}


def evaluation_of(config="default_search", query_set=QUERY_SET, **request):
    return {
        "evaluationSpec": {
            "querySetSpec": {"sampleQuerySet": query_set},
            "searchRequest": {"servingConfig": f"{ENGINE}/servingConfigs/{config}", **request},
        }
    }


def flat(value):
    """The same at every cut-off, written as protobuf would."""
    return dict.fromkeys(CUTOFFS, value) if value else {}


def result(text, ndcg=None, *, name="", targets=({"uri": "https://example.com/a"},), **metrics):
    return {
        "sampleQuery": {"name": name, "queryEntry": {"query": text, "targets": list(targets)}},
        "qualityMetrics": metrics | ({} if ndcg is None else {"docNdcg": flat(ndcg)}),
    }


def scored(*results, all_read=True, **fields):
    evaluation = {"name": f"{LOCATION}/evaluations/e", "state": "SUCCEEDED"} | evaluation_of() | fields
    parsed = [QueryResult.model_validate(item) for item in results]
    return score(search.Evaluation.model_validate(evaluation), parsed, all_read=all_read)


def plant_evaluation(emulator, name, results, config="default_search"):
    """Google's averages are left out, so they are worked out from the results."""
    emulator.put({"name": name, "state": "SUCCEEDED"} | evaluation_of(config))
    for number, each in enumerate(results):
        emulator.put(each | {"name": f"{name}/results/{number}"})


def plant_app(
    emulator, id_, *, location=LOCATION, stores=("articles",), configs=("default_search",), **fields
):
    """A search app in the emulator. Each of its configurations searches the sample articles."""
    name = f"{location}/collections/default_collection/engines/{id_}"
    emulator.put(
        {"name": name, "solutionType": "SOLUTION_TYPE_SEARCH", "dataStoreIds": list(stores)} | fields
    )
    for config in configs:
        emulator.put({"name": f"{name}/servingConfigs/{config}"})
    return name


def view_of(view, reply):
    """A tool's reply as the terminal draws it."""
    answer, _ = get_type_hints(view).values()
    return view(answer.model_validate(reply))
