import pytest

from ces_mcp.jobs.search.queries.sheet import read_queries

CLEAN = "query,uri\nreturns,/returns\ncafé hours,https://example.com/café\nreturns,doc-7\n"
EXPECTED = {
    "returns": [{"uri": "/returns"}, {"uri": "doc-7"}],
    "café hours": [{"uri": "https://example.com/café"}],
}


def targets(content):
    sheet = read_queries(content)
    assert [problem for problem in sheet.problems if problem.severity == "error"] == []
    return {query["queryEntry"]["query"]: query["queryEntry"]["targets"] for query in sheet.queries}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Search tests, spring\n\n" + CLEAN.replace(",", " , ") + ",\n",
        CLEAN + CLEAN,
        CLEAN + "cafe\u0301\u00a0hours,https://example.com/café\n",
        *(
            CLEAN.replace("query,uri", header)
            for header in ("Question,Link", "QUERY,Expected URL", "search_term,url", "query,Document ID")
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_queries(content):
    assert targets(content) == EXPECTED


def test_rows_of_one_query_and_target_merge():
    text = "query,url,page,relevance\na,/x,3,\nb,/x,,0\na,/x,1;3,2\nA,/y,,\n"
    assert targets(text) == {
        "a": [{"uri": "/x", "pageNumbers": [1, 3], "score": 2}],
        "b": [{"uri": "/x", "score": 0}],
        "A": [{"uri": "/y"}],
    }


@pytest.mark.parametrize(
    ("cell", "pages"),
    [
        ("0", [0]),
        ("2.0", [2]),
        ("１，３", [1, 3]),
        ("4, 2", [2, 4]),
        ("1 7 – 9", [1, 7, 8, 9]),
        ("2,10", [2, 10]),
    ],
)
def test_pages(cell, pages):
    assert targets(f'query,uri,pages\na,/x,"{cell}"')["a"][0]["pageNumbers"] == pages


@pytest.mark.parametrize(
    ("cell", "score"),
    [("3", 3), ("0,5", 0.5), (".25", 0.25), ("5E-01", 0.5), ("０．５", 0.5), ("0,125", 0.125)],
)
def test_scores(cell, score):
    assert targets(f"query;uri;score\na;/x;{cell}")["a"][0]["score"] == score


@pytest.mark.parametrize(
    "uri",
    ["gs://bucket/Annual report, 2024.pdf", "https://web.example/1/https://example.com/a?b=1,2", "007", "/"],
)
def test_a_target_is_kept_as_written(uri):
    assert targets(f'query,uri\na,"{uri}"') == {"a": [{"uri": uri}]}


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("query,link,URL\na,/x,/y", "row 1, link", "Column C repeats this column, as 'URL'"),
        ("question,query,url\na,b,/y", "row 1, question", "Column B repeats"),
        ("query,lnk\na,/x", "row 1, lnk", "Did you mean 'link'?"),
        ("query,answer\na,b", "row 1", "lacks uri"),
        ("a,/x\nb,/y", "file", "There is no header row. Start with the columns query, uri"),
        ("query,link\n", "file", "no queries"),
        ("query,Expected URL\na,/x\nb,\n", "row 3, Expected URL", "no target"),
        ("query,link\na,/x\nb,\u200b\n", "row 3, link", "no target"),
        ("Question,link\na,/x\n,/y\n", "row 3, Question", "no query"),
        ("query,link\nhello, world,/x", "row 2, query", "put it in quotes"),
        ("query,link\na,/x,/y", "row 2, C", "beyond the last column"),
        ('query,link\na,"https://e.com/x, https://e.com/y"', "row 2, link", "several targets"),
        ("query,link\na,/x /y", "row 2, link", "several targets"),
        ("query,link\na,The returns page", "row 2, link", "not a URL"),
        ("query,link\na\0,/x", "row 2, query", "control character"),
        ("query,link\na,#N/A", "row 2, link", "formula's error"),
        ("query,link\na,1.23457E+15", "row 2, link", "rounded"),
        ("query,link\na,/" + "x" * 2048, "row 2, link", "at most 2,048"),
        *(
            (f"query;link;page\na;/x;{cell}", "row 2, page", "not a list")
            for cell in ("-1", "5-3", "3-May", "1.5")
        ),
        ("query;link;page\na;/x;2,0", "row 2, page", "one page or two"),
        ("query,link,page\na,/x,1-999999", "row 2, page", "at most 1,000"),
        *(
            (f"query,link,score\na,/x,{cell}", "row 2, score", "not a score")
            for cell in ("nan", "-1", "high")
        ),
        ("query;link;score\na;/x;1,000", "row 2, score", "decimals or thousands"),
        ("query,link,score\na,/x,1\na,/x,2", "row 3, score", "one score"),
    ],
)
def test_a_fault_is_named_once_by_row_and_column(text, place, words):
    [error] = [problem for problem in read_queries(text).problems if problem.severity == "error"]
    assert error.place == place
    assert words in error.message
