import json

import pytest

from ces_mcp.emulator import Fault
from ces_mcp.emulator.search.corpus import LOCATION
from ces_mcp.emulator.search.queries import SAMPLE_FILE
from ces_mcp.emulator.search.sample import QUERY_SET
from tests.support.clients import connect
from tests.support.samples import writes
from tests.support.search import sample_query

EMPTY = f"{LOCATION}/sampleQuerySets/empty"
GOOD = sample_query("a question", "returns")


@pytest.fixture(autouse=True)
def empty_set(emulator):
    emulator.put({"name": EMPTY})


def many(count):
    return [sample_query(f"q{index}", "returns") for index in range(count)]


def with_target(**target):
    return {"queryEntry": {"query": "q", "targets": [target]}}


def stored(emulator, query_set=EMPTY):
    return [
        query["queryEntry"]["query"] for query in emulator.state.store.members(f"{query_set}/sampleQueries")
    ]


def answer_import(emulator, **operation):
    operation = emulator.put({"name": f"{EMPTY}/operations/1"} | operation)
    emulator.inject(Fault(method="POST", body=json.dumps(operation)))


async def imported(emulator, parent=EMPTY, options=None, **arguments):
    async with connect(emulator, **options or {}) as tools:
        return await tools.call("import_sample_queries", parent=parent, **arguments)


async def test_inline_queries_go_in_batches_of_1000(emulator):
    reply = await imported(emulator, sampleQueries=many(2001))
    assert [len(request.json()["inlineSource"]["sampleQueries"]) for request in writes(emulator)] == [
        1000,
        1000,
        1,
    ]
    assert (reply["complete"], reply["successCount"], reply.get("_warnings")) == (True, 2001, None)
    assert stored(emulator) == [f"q{index}" for index in range(2001)]


@pytest.mark.parametrize(
    "source",
    [
        {"gcsSource": {"inputUris": [SAMPLE_FILE]}},
        {"bigquerySource": {"datasetId": "search_quality", "tableId": "queries"}},
    ],
)
async def test_from_cloud_storage_or_bigquery(emulator, source):
    assert (await imported(emulator, **source))["successCount"] == 24
    assert stored(emulator) == stored(emulator, QUERY_SET)


async def test_a_missing_file_is_an_error(emulator):
    async with connect(emulator) as tools:
        message = await tools.error(
            "import_sample_queries", parent=EMPTY, gcsSource={"inputUris": ["gs://b/x"]}
        )
    assert "'gs://b/x' was not found" in message


async def test_partial_failure_is_reported(emulator):
    reply = await imported(emulator, sampleQueries=[GOOD, with_target(uri="no scheme")])
    assert (reply["complete"], reply["successCount"], reply["failureCount"]) == (True, 1, 1)
    assert "'no scheme' is not a URI" in reply["errors"][0]
    assert "Not every query got in" in reply["_warnings"][0]


async def test_an_operation_that_failed_after_importing_some_keeps_its_counts(emulator):
    counts = {"successCount": "7", "failureCount": "2"}
    answer_import(emulator, done=True, error={"code": 3, "message": "Two bad rows."}, metadata=counts)
    reply = await imported(emulator, sampleQueries=many(9))
    assert (reply["successCount"], reply["failureCount"]) == (7, 2)
    assert "Two bad rows." in reply["errors"][0]


async def test_a_later_batch_that_fails_does_not_hide_the_earlier_ones(emulator):
    emulator.inject(Fault(method="POST", skip=1, status=503))
    reply = await imported(emulator, sampleQueries=many(2001))
    assert (reply["complete"], reply["successCount"], reply["unsentFrom"]) == (False, 1000, 2000)
    assert "sampleQueries[1000]" in reply["errors"][0]
    assert "may or may not" in reply["errors"][0]
    assert len(writes(emulator)) == 2


async def test_out_of_time_it_returns_the_operation_and_sends_no_more(emulator, monkeypatch):
    monkeypatch.setattr("ces_mcp.jobs.search.queries.importing.BATCH_SIZE", 2)
    answer_import(emulator)
    reply = await imported(emulator, options={"call_timeout": 3}, sampleQueries=many(3))
    assert (reply["complete"], reply["unsentFrom"], reply["operations"]) == (
        False,
        2,
        [f"{EMPTY}/operations/1"],
    )
    assert len(writes(emulator)) == 1


async def test_an_outcome_that_cannot_be_read_is_not_a_failure(emulator):
    answer_import(emulator, done=True, metadata={"successCount": "many"})
    assert "cannot be read" in (await imported(emulator, sampleQueries=[GOOD]))["_warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "exactly one of"),
        ({"sampleQueries": []}, "exactly one of"),
        ({"sampleQueries": [GOOD], "csv": "query,url\na,/a"}, "exactly one of"),
        ({"csv": "query,url\na,/a\nb,"}, "row 3, url: The row has no target"),
        ({"csv": "query,url\n" + "a,\n" * 30}, "And 20 more."),
        ({"sampleQueries": [GOOD], "gcsSource": {"inputUris": [SAMPLE_FILE]}}, "exactly one of"),
        (
            {"gcsSource": {"inputUris": ["queries.jsonl"]}},
            "inputUris[0]: 'queries.jsonl' does not start with gs://",
        ),
        ({"bigquerySource": {"datasetId": "d"}}, "tableId: required"),
        ({"sampleQueries": [*many(1000), {}]}, "sampleQueries[1000].queryEntry: required"),
        ({"sampleQueries": [sample_query(" ")]}, "query: cannot be blank"),
        ({"sampleQueries": [sample_query("")]}, "query: required"),
        ({"sampleQueries": [with_target(uri="u" * 2049)]}, "targets[0].uri: required, with at most 2048"),
        ({"sampleQueries": [with_target(uri="u", pageNumbers=[-1])]}, "pageNumbers: cannot be negative"),
        ({"sampleQueries": [GOOD | {"name": "a"}] * 2}, "sampleQueries[1].name: 'a' is given twice"),
    ],
)
async def test_bad_input_sends_nothing(emulator, arguments, words):
    async with connect(emulator) as tools:
        assert words in await tools.error("import_sample_queries", parent=EMPTY, **arguments)
    assert not emulator.requests


async def test_queries_without_targets_are_imported_with_a_warning(emulator):
    reply = await imported(emulator, sampleQueries=[sample_query("aimless")])
    assert (reply["successCount"], "no targets" in reply["_warnings"][0]) == (1, True)


async def test_a_query_that_would_be_there_twice_is_refused(emulator):
    await imported(emulator, sampleQueries=[GOOD])
    async with connect(emulator) as tools:
        error = await tools.error("import_sample_queries", parent=EMPTY, sampleQueries=[*many(2), GOOD])
    assert "already has 1 of these queries, such as 'a question'" in error
    assert stored(emulator) == ["a question"]


async def test_queries_that_google_does_not_account_for_are_noticed(emulator):
    answer_import(emulator, done=True, metadata={"successCount": "1"})
    assert "accounts for 1 of 3" in (await imported(emulator, sampleQueries=many(3)))["_warnings"][0]


async def test_listed_queries_can_be_copied_to_another_set(emulator):
    async with connect(emulator, allow_delete=False) as tools:
        listed = await tools.call("list_sample_queries", parent="Help centre questions")
        await tools.call("import_sample_queries", parent="empty", **listed)
    assert stored(emulator) == stored(emulator, QUERY_SET)


async def test_replacing_a_query_counts_as_deleting(emulator):
    replacement = [GOOD | {"name": "q01"}]
    async with connect(emulator, allow_delete=False) as tools:
        assert "--allow-delete" in await tools.error(
            "import_sample_queries", parent=QUERY_SET, sampleQueries=replacement
        )
    assert not writes(emulator)
    assert "_warnings" not in await imported(emulator, QUERY_SET, sampleQueries=replacement)
    assert (stored(emulator, QUERY_SET)[0], len(stored(emulator, QUERY_SET))) == ("a question", 24)


async def test_queries_that_google_deleted_are_noticed(emulator):
    emulator.inject(
        Fault(method="GET", path="sampleQueries$", skip=1, body='{"sampleQueries": [{"name": "new"}]}')
    )
    (warning,) = (await imported(emulator, QUERY_SET, sampleQueries=[GOOD]))["_warnings"]
    assert "1 queries where 25 were expected, and 24 of those it had are gone" in warning


async def test_it_follows_an_operation_named_by_project_number_when_confined_to_the_id(emulator):
    emulator.quirks.project_number = True
    reply = await imported(emulator, options={"allow_project": ("sample-project",)}, sampleQueries=[GOOD])
    assert (reply["complete"], reply["successCount"]) == (True, 1)


async def test_from_a_spreadsheet_as_text_or_as_a_file(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.csv").write_bytes(
        "Question;Link;Owner\n返品;/returns;a\n返品;doc-7;a\n".encode("shift_jis")
    )
    reply = await imported(emulator, path="q.csv", encoding="shift_jis")
    assert "row 1, Owner" in reply["_warnings"][0]
    assert writes(emulator)[0].json()["inlineSource"]["sampleQueries"] == [
        {"queryEntry": {"query": "返品", "targets": [{"uri": "/returns"}, {"uri": "doc-7"}]}}
    ]
    assert (await imported(emulator, csv="query,url\nfees,/fees"))["successCount"] == 1
    assert stored(emulator) == ["返品", "fees"]


@pytest.mark.parametrize(("transport", "words"), [("stdio", "is outside"), ("http", "refused over HTTP")])
async def test_a_path_is_confined(emulator, tmp_path, transport, words):
    (tmp_path / "q.csv").write_text("query,url\nfees,/fees")
    async with connect(emulator, transport=transport) as tools:
        assert words in await tools.error("import_sample_queries", parent=EMPTY, path=str(tmp_path / "q.csv"))
    assert not emulator.requests


async def test_encodings_that_tie_send_nothing(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "q.csv").write_bytes("query,url\n返品,/returns\n".encode("cp932"))
    async with connect(emulator) as tools:
        assert "cp932 gives '返品'" in await tools.error("import_sample_queries", parent=EMPTY, path="q.csv")
    assert not writes(emulator)


async def test_a_central_european_sheet_is_imported_as_written(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    queries = ["koszt wysyłki", "płatność kartą", "chcę zwrócić towar", "gdzie jest moja przesyłka"]
    (tmp_path / "q.csv").write_bytes(
        "".join(["query,url\n", *(f"{q},/a\n" for q in queries)]).encode("cp1250")
    )
    await imported(emulator, path="q.csv")
    assert sorted(stored(emulator)) == sorted(queries)
