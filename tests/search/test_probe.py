import pytest

from ces_mcp.jobs.search.probe import probed, slight_differences
from ces_mcp.jobs.search.summary import WorstQuery
from ces_mcp.models import search

PAGE = "https://www.example.com/help/returns"
DOCUMENT = "projects/1/locations/global/dataStores/d/branches/0/documents/doc-7"


def web(link, id_="a1"):
    return {"id": id_, "document": {"id": id_, "derivedStructData": {"link": link, "title": "A page"}}}


def probe(*targets, results=(), score=0, **response):
    query = WorstQuery(
        query="q", metrics={"docNdcg": {"top10": score}}, targets=[{"uri": uri} for uri in targets]
    )
    return probed(query, search.SearchResponse.model_validate({"results": results} | response)).to_json()


@pytest.mark.parametrize(
    ("target", "result", "differences"),
    [
        ("http://www.example.com/help/returns", PAGE, ["scheme"]),
        ("www.example.com/help/returns", PAGE, ["scheme"]),
        ("https://staging.example.com/help/returns", PAGE, ["host"]),
        (f"{PAGE}/", PAGE, ["trailing slash"]),
        (f"{PAGE}/?a=1", f"{PAGE}?a=1", ["trailing slash"]),
        (PAGE.upper(), PAGE, ["case"]),
        ("/Help/returns/", PAGE, ["scheme", "host", "trailing slash", "case"]),
        (PAGE, "/help/returns", ["scheme", "host"]),
        ("help/returns", "/help/returns", ["leading slash"]),
        ("DOC-7", "doc-7", ["case"]),
        ("https://example.com", "https://www.example.com/", ["host", "trailing slash"]),
        ("https://example.org/", "https://www.example.com/", []),
        ("/returns", PAGE, []),
        (f"{PAGE}?a=1", f"{PAGE}?a=2", []),
        (f"{PAGE}#/one", f"{PAGE}#/two", []),
        (f"{PAGE}?utm_source=mail", PAGE, ["query string"]),
        (PAGE, f"{PAGE}/?gclid=1", ["trailing slash", "query string"]),
        (f"{PAGE}?id=7", PAGE, []),
        ("https://example.com/?p=12", "https://example.com/?page_id=40", []),
        ("https://example.com/#/returns", "https://example.com/", []),
        (f"{PAGE}?a=1&b=2", f"{PAGE}?b=2&a=1", ["query string"]),
        (f"{PAGE}#how", PAGE, ["fragment"]),
        ("https://example.com?utm_medium=mail", "https://example.com", ["query string"]),
        (f"{PAGE}-policy?a=1", f"{PAGE}?a=1", []),
        ("http://[", PAGE, []),
        ("/", "", []),
    ],
)
def test_slight_differences(target, result, differences):
    assert slight_differences(target, result) == differences


@pytest.mark.parametrize(
    ("target", "result"),
    [
        (PAGE, web(PAGE)),
        ("doc-7", web(PAGE, "doc-7")),
        ("doc-7", {"id": "doc-7"}),
        (DOCUMENT.replace("/1/", "/shop/"), {"document": {"name": DOCUMENT}}),
        (
            "/returns",
            {"document": {"structData": {"url": "https://example.com/returns", "link": "/returns"}}},
        ),
        (PAGE, {"document": {"structData": {"product_page": PAGE}}}),
        (PAGE, {"document": {"jsonData": f'{{"uri": "{PAGE}"}}'}}),
        ("gs://b/a.pdf", {"document": {"content": {"uri": "gs://b/a.pdf"}, "jsonData": "not JSON"}}),
        ("gs://b/a.pdf", {"chunk": {"documentMetadata": {"uri": "gs://b/a.pdf"}}}),
        ("doc-7", {"chunk": {"name": f"{DOCUMENT}/chunks/c1"}}),
    ],
)
def test_a_target_is_found_by_url_path_or_id_in_every_kind_of_result(target, result):
    assert probe(target, "absent", results=[web("https://example.com/other"), result], score=0.6) == {
        "query": "q",
        "metrics": {"docNdcg": {"top10": 0.6}},
        "targets": [{"uri": target, "rank": 2}, {"uri": "absent"}],
        "foundInstead": [{"rank": 1, "uri": "https://example.com/other", "id": "a1", "title": "A page"}],
    }


def test_a_near_miss_offers_the_uri_rather_than_the_id():
    found = probe("/returns", results=[web("https://example.com/returns", "returns")])
    miss = {"rank": 1, "uri": "https://example.com/returns", "differsBy": ["scheme", "host"]}
    assert found["targets"] == [{"uri": "/returns", "nearMiss": miss}]
    assert "only by scheme and host. Write it as https://example.com/returns" in found["hint"]


def test_an_exact_match_further_down_beats_a_near_miss():
    assert probe(PAGE, results=[web(f"{PAGE}/"), web(PAGE)], score=0.6)["targets"] == [
        {"uri": PAGE, "rank": 2}
    ]


@pytest.mark.parametrize(
    ("target", "response", "words"),
    [
        (PAGE, {}, "returns nothing"),
        (PAGE, {"redirectUri": "https://example.com/sale"}, "redirects to https://example.com/sale"),
        (PAGE, {"correctedQuery": "cue"}, "'cue'"),
        (PAGE, {"results": [*[web("/other")] * 11, web(PAGE)]}, "is result 12, and only the first 10 count"),
        (PAGE, {"results": [web(PAGE)]}, "may have changed since"),
        ("a1", {"results": [web(PAGE)]}, f"in place of its id: {PAGE}"),
    ],
)
def test_hints_on_a_query_that_scored_nothing(target, response, words):
    assert words in probe(target, **response)["hint"]


def test_a_later_target_gets_its_hint_too():
    assert "at fault" in probe("/a", "/b", "/c", "/help/returns", results=[web(PAGE)])["hint"]


@pytest.mark.parametrize("target", [PAGE, f"{PAGE}?hl=en"])
def test_any_other_query_string_is_pointed_out_but_not_blamed_on_the_test(target):
    query = probe(target, results=[web(f"{PAGE}?hl=fr")])
    assert "nearMiss" not in query["targets"][0]
    assert query["hint"].endswith(f"only by query string. If that is the same page, write it as {PAGE}?hl=fr")
