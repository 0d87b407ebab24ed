import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ces_mcp.jobs.search.answers import SKIP_REASONS, explain
from ces_mcp.models import search
from ces_mcp.models.shape import fields_of

PAGE = {"title": "Title", "uri": "https://example.com/a"}
REFERENCES = [{"unstructuredDocumentInfo": PAGE}, {"structuredDocumentInfo": {"title": "Other"}}]


def explained(text, *, weak_below=0.6, **fields):
    answer = search.Answer.model_validate({"answerText": text, "references": REFERENCES} | fields)
    warnings = []
    return explain(answer, warnings.append, weak_below=weak_below).to_json() | {"warnings": warnings}


def span(start, end, *references, **fields):
    sources = [{"referenceId": str(reference)} for reference in references]
    return {"endIndex": str(end), "sources": sources} | ({"startIndex": str(start)} if start else {}) | fields


def test_offsets_are_bytes_and_a_zero_start_is_absent():
    reply = explained("日本語です。OK", citations=[{"endIndex": "18", "sources": [{"referenceId": "0"}]}])
    assert reply["claims"] == [
        {"text": "日本語です。", "support": "CITED", "sources": [{"reference": 0} | PAGE]}
    ]
    assert (reply["uncitedPassages"], reply["warnings"]) == (["OK"], [])


@given(st.text(), st.text(min_size=1), st.text())
def test_any_words_come_back_exactly(before, claim, after):
    start = len(before.encode())
    reply = explained(before + claim + after, citations=[span(start, start + len(claim.encode()), 0)])
    assert ([c["text"] for c in reply["claims"]], reply["warnings"]) == ([claim], [])


@pytest.mark.parametrize(
    ("start", "end", "texts", "warning"),
    [
        (3, 99, ["本"], "cut to fit"),
        (-2, 3, ["日"], "cut to fit"),
        (0, "9" * 5000, ["日本"], "cut to fit"),
        (1, 4, ["日本"], "splits a character"),
        (50, 60, [], "left out"),
        (6, 3, [], "left out"),
        (0, 0, [], "left out"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_offset_is_a_warning(start, end, texts, warning):
    reply = explained("日本", groundingSupports=[span(start, end, 0)])
    assert [claim["text"] for claim in reply["claims"]] == texts
    (only,) = reply["warnings"]
    assert only.startswith("groundingSupports[0]")
    assert warning in only


@pytest.mark.parametrize("reference", ["2", "-1", "", "one", "١"])
def test_a_bad_reference_is_a_warning_and_no_source(reference):
    reply = explained("A fact.", citations=[span(0, 7, reference)])
    assert reply["claims"] == [{"text": "A fact.", "support": "UNCITED", "sources": []}]
    assert f"citations[0] cites reference {reference!r}, but the answer has 2" in reply["warnings"][0]


def test_citations_and_supports_for_the_same_words_make_one_claim():
    reply = explained(
        "A fact.", citations=[span(0, 7, 1)], groundingSupports=[span(0, 7, 0, 1, groundingScore=0.9)]
    )
    (claim,) = reply["claims"]
    assert ([s["reference"] for s in claim["sources"]], claim["groundingScore"]) == ([1, 0], 0.9)


def test_a_citation_gives_its_source_to_the_claims_within_it():
    reply = explained(
        "One. Two.", citations=[span(0, 9, 0)], groundingSupports=[span(5, 9, groundingScore=0.2)]
    )
    assert [(c["text"], c["support"]) for c in reply["claims"]] == [("One. Two.", "CITED"), ("Two.", "WEAK")]
    assert "uncitedPassages" not in reply


@pytest.mark.parametrize(
    "citations",
    [[span(0, 9, 0)], [span(0, 5, 0), span(5, 9, 0)], [span(0, 3, 0), span(4, 8, 0)]],
    ids=["over both", "with the space", "without the stops"],
)
def test_citations_cut_elsewhere_do_not_double_the_claims(citations):
    supports = [span(0, 4, groundingScore=0.9), span(5, 9, groundingScore=0.2)]
    reply = explained("One. Two.", citations=citations, groundingSupports=supports)
    assert [(c["text"], c["support"]) for c in reply["claims"]] == [("One.", "GROUNDED"), ("Two.", "WEAK")]
    assert reply["headline"] == "Claims with a source: 2 of 2. Weak: 1. Uncited passages: 0."


def test_a_citation_stays_if_it_adds_a_source():
    reply = explained("One. ", citations=[span(0, 5, 1)], groundingSupports=[span(0, 4, 0)])
    assert [claim["sources"][0]["reference"] for claim in reply["claims"]] == [0, 1]


def test_each_kind_of_support():
    supports = [
        span(15, 19, groundingCheckRequired=True),
        span(0, 4, groundingCheckRequired=False),
        span(5, 9, 0, groundingScore=0.6),
        span(10, 14, 0, groundingScore=0),
    ]
    reply = explained("Aaa. Bbb. Ccc. Ddd. Eee.", groundingSupports=supports)
    assert [c["support"] for c in reply["claims"]] == ["NO_CHECK_NEEDED", "GROUNDED", "WEAK", "UNCITED"]
    assert reply["claims"][2]["groundingScore"] == 0
    assert (reply["weakPassages"], reply["uncitedPassages"]) == (["Ccc."], ["Ddd. Eee."])
    assert reply["headline"] == "Claims with a source: 2 of 3. Weak: 1. Uncited passages: 1."
    assert [reference["cited"] for reference in reply["references"]] == [True, False]
    stricter = explained("Aaa. Bbb. Ccc. Ddd.", groundingSupports=supports, weak_below=0.7)
    assert stricter["weakPassages"] == ["Bbb.", "Ccc."]


def test_list_marks_are_not_uncited_passages_but_figures_are():
    reply = explained("1. Aaa [1].\n2. Bbb 4.5", citations=[span(3, 6, 0), span(15, 18, 0)])
    assert reply["uncitedPassages"] == ["4.5"]


def test_without_citations_all_of_it_is_uncited():
    reply = explained("Trust me.")
    assert (reply["claims"], reply["uncitedPassages"]) == ([], ["Trust me."])
    assert "includeCitations" in reply["headline"]


def test_all_three_kinds_of_reference_and_one_not_yet_known():
    contents = [{"content": "x", "pageIdentifier": "2", "relevanceScore": 0.4}, {"content": "y" * 500}]
    references = [
        {"unstructuredDocumentInfo": PAGE | {"chunkContents": contents}},
        {
            "chunkInfo": {
                "chunk": "d/chunks/c1",
                "content": "z",
                "documentMetadata": PAGE | {"pageIdentifier": "7"},
            }
        },
        {"structuredDocumentInfo": PAGE},
        {"structuredDocumentInfo": {"structData": {"name": "Title", "title": 5, "url": PAGE["uri"]}}},
        {"videoInfo": {}},
    ]
    reply = explained("A", references=references, citations=[span(0, 1, *range(5))])
    sources = [(source["title"], source["uri"]) for source in reply["claims"][0]["sources"]]
    assert sources == [("Title", PAGE["uri"])] * 4 + [("", "")]
    whole, chunk, *_ = described = reply["references"]
    assert [r["kind"] for r in described] == ["DOCUMENT", "CHUNK", "STRUCTURED", "STRUCTURED", "UNKNOWN"]
    assert (whole["pages"], whole["relevanceScore"], len(whole["excerpt"])) == (["2"], 0.4, 401)
    assert (chunk["pages"], chunk["document"], chunk["excerpt"]) == (["7"], "d", "z")


def test_every_skip_reason_has_plain_words():
    assert set(SKIP_REASONS) == set(fields_of(search.Answer)["answerSkippedReasons"].item.choices.values[1:])
    reply = explained("Sorry.", answerSkippedReasons=["NO_RELEVANT_CONTENT", "NEW_REASON"])
    assert [skip["reason"] for skip in reply["skipReasons"]] == ["NO_RELEVANT_CONTENT", "NEW_REASON"]
    assert "nothing in them answers the query" in reply["headline"]
    assert "uncitedPassages" not in reply


def test_only_blocked_ratings_are_shown():
    ratings = [
        {"category": "A", "probability": "LOW"},
        {"category": "B", "probability": "HIGH", "blocked": True},
    ]
    reply = explained("", safetyRatings=ratings)
    assert reply["blockedSafetyRatings"] == [{"category": "B", "probability": "HIGH"}]
    assert "safety filter" in reply["headline"]


@pytest.mark.parametrize(
    ("state", "words"), [("FAILED", "failed"), ("STREAMING", "still"), ("SUCCEEDED", "empty")]
)
def test_an_answer_without_text_says_why(state, words):
    assert words in explained("", state=state)["headline"]


@pytest.mark.parametrize("size", [3000, 3001, 3002])
def test_attachments_are_described_not_dumped(size):
    blob = {"mimeType": "image/png", "data": base64.b64encode(bytes(size)).decode()}
    reply = explained("A", blobAttachments=[{"data": blob, "attributionType": "GENERATED"}])
    assert reply["attachments"] == [
        {"mimeType": "image/png", "sizeBytes": size, "attributionType": "GENERATED"}
    ]
    assert "AAAA" not in json.dumps(reply)
