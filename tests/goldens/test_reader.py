import base64
import csv
import io
import json

import pytest

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.jobs.goldens.format import MAX_JSON_DEPTH, Golden, Step
from ces_mcp.jobs.goldens.reader import read
from ces_mcp.sources.spreadsheet.problems import MAX_BYTES, MAX_LINES

TEXT = 'Café, “007”; say "hi"\nto us'
HEAD = [
    "display_name",
    "turn_index",
    "action_type",
    "tags",
    "text_content",
    "tool_name",
    "tool_call_args_json",
]
NAME = ["Order", "", "", "a;b", "", "", ""]
STEPS = [
    ["", "1", "INPUT_TEXT", "", TEXT, "", ""],
    ["", "1", "EXPECTATION_TOOL_CALL", "", "", "find", '{"id": "007", "n": 2}'],
    ["", "2", "INPUT_TEXT", "", "007", "", ""],
]
ROWS = [HEAD, NAME, *STEPS]
CALL = Step("EXPECTATION_TOOL_CALL", {"tool_name": "find", "tool_call_args_json": {"id": "007", "n": 2}})
TURNS = [[Step("INPUT_TEXT", {"text_content": TEXT}), CALL], [Step("INPUT_TEXT", {"text_content": "007"})]]


def sheet(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


def with_step(action, **cells):
    return sheet([[*HEAD[:3], *cells], ["A"], ["", 1, action, *cells.values()]])


def with_json(cell):
    return with_step("INPUT_UPDATED_VARIABLES", updated_variables_json=cell)


def with_text(text):
    return with_step("INPUT_TEXT", text_content=text)


def with_rows(*lines):
    return "\n".join(["display_name,turn_index,action_type,text_content,evaluation_id", *lines])


def with_answer(rest):
    header = "display_name,turn_index,action_type,response_agent,text_content,expectation_note,tags"
    return f"{header}\nA,1,EXPECTATION_TEXT,Bot,{rest}"


CLEAN = sheet(ROWS)
SAVINGS = {
    "clean": CLEAN,
    **{
        name: CLEAN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "mark in text": "\ufeff" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "pasted blanks": CLEAN.replace("Order", " \u200b\xa0Order\u3000\ufeff"),
    "semicolons": sheet(ROWS, delimiter=";"),
    "tabs": sheet(ROWS, delimiter="\t"),
    "sep line": "sep=;\r\n" + sheet(ROWS, delimiter=";"),
    "all quoted": sheet(ROWS, quoting=csv.QUOTE_ALL),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "titles": sheet([["Goldens, by tags"], [], ['The "May"\nset', "tags"], *ROWS], delimiter=";"),
    "blank rows": sheet([HEAD, [], NAME, [""] * 7, *STEPS, [" "]]),
    "empty columns": sheet([["", *row, "", ""] for row in ROWS]),
    "header case": sheet([[f" {name.replace('_', ' ').title()} " for name in HEAD], *ROWS[1:]]),
    "reversed": sheet([row[::-1] for row in ROWS]),
    "lower action": CLEAN.replace("INPUT_TEXT", "input_text"),
    "float index": CLEAN.replace(",1,", ",1.0,"),
    "gap": CLEAN.replace(",2,", ",5,"),
    "turn on name row": sheet([HEAD, ["Order", "1", "INPUT_TEXT", "a; b", TEXT], *STEPS[1:]]),
    "filled down": sheet([HEAD, NAME, *(["Order", *row[1:3], "a;b", *row[4:]] for row in STEPS)]),
    "repeated header": sheet([*ROWS, HEAD]),
    "space after comma": "\n".join(", ".join('"' + c.replace('"', '""') + '"' for c in row) for row in ROWS),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_ordinary_savings_read_as_the_clean_file(saving):
    reading = read(SAVINGS[saving])
    assert reading.problems == []
    assert reading.goldens == [Golden("Order", {"tags": ["a", "b"]}, TURNS)]


HI = "A,1,INPUT_TEXT,hi"
DEEP = '{"a":' * (MAX_JSON_DEPTH + 1) + "1" + "}" * (MAX_JSON_DEPTH + 1)
ERRORS = {
    "empty": ("", 0, "", "empty"),
    "no header": ("a,b\n1,2", 0, "", "no header"),
    "only header": (with_rows(), 0, "", "no evaluations"),
    "xlsx": (b"PK\x03\x04rest", 0, "", ".xlsx"),
    "missing column": ("display_name,action_type\n", 1, "", "turn_index"),
    "misspelt": (with_step("INPUT_TEXT", text_contnet="hi"), 1, "text_contnet", "'text_content'"),
    "repeated column": (with_rows(HI).replace("evaluation_id", "Text Content"), 1, "text_content", "repeats"),
    "unnamed": (with_rows(",1,INPUT_TEXT,hi"), 2, "display_name", "must start"),
    "no turns": (with_rows("B", HI), 2, "display_name", "no turns"),
    "same name": (with_rows(HI, "B,1,INPUT_TEXT,hi", HI), 4, "display_name", "row 2"),
    "same name next": (with_rows(HI, ",1,INPUT_TEXT,hi", HI), 4, "display_name", "Duplicate"),
    "same id": (with_rows(HI + ",x", "B,1,INPUT_TEXT,hi,x"), 3, "evaluation_id", "Duplicate"),
    "bad id": (with_rows(HI + ",a/b"), 2, "evaluation_id", "cannot be an id"),
    "stray id": (with_rows(HI + ",x", ",1,INPUT_TEXT,hi,y"), 3, "evaluation_id", "row 2"),
    "going back": (with_rows(HI, ",3,INPUT_TEXT,a", ",2,INPUT_TEXT,a"), 4, "turn_index", "from 3 to 2"),
    "from zero": (with_rows("A,0,INPUT_TEXT,hi"), 2, "turn_index", "starts at turn 1"),
    "fraction": (with_rows("A,1.5,INPUT_TEXT,hi"), 2, "turn_index", "whole number"),
    "no index": (with_rows(HI, ",,INPUT_TEXT,a"), 3, "turn_index", "Missing"),
    "101 turns": (with_rows(*(f"A,{n},INPUT_TEXT,a" for n in range(1, 102))), 102, "turn_index", "100"),
    "action": (with_rows("A,1,INPUT_TXT,hi"), 2, "action_type", "'INPUT_TEXT'"),
    "required": (with_step("EXPECTATION_TEXT", text_content="hi"), 3, "response_agent", "needs"),
    "open quote": (with_rows(HI, ',1,INPUT_TEXT,"hi', ",2,INPUT_TEXT,a"), 3, "", "not closed"),
    "open quote first": (
        with_rows("A", ',1,INPUT_TEXT,"hi', ',1,INPUT_TEXT,"a"', ",2,INPUT_TEXT,a"),
        3,
        "",
        "not closed",
    ),
    "open quote in name": (with_rows('"A" one', ",1,INPUT_TEXT,a"), 2, "", "not closed"),
    "bare comma": (with_text("hi").replace("hi", "hi,there"), 3, "E", "in quotes"),
    "comma into the note": (with_answer("Hello, how are you?,,"), 2, "text_content", "' how are you?' falls"),
    "comma in a short row": (with_answer("Hello, you"), 2, "text_content", "' you' falls"),
    "commas": (with_answer("One, two, three, four,,"), 2, "text_content", "in quotes"),
    "thousands": (with_answer("It is $1,200.,,"), 2, "text_content", "'200.' falls"),
    "bare json": (
        with_json("x").replace("x\n", '{"a": 1, "b": 2}'),
        3,
        "updated_variables_json",
        "in quotes",
    ),
    "lines as cells": (sheet([line] for line in with_rows(HI).split("\n")), 0, "", "Text to Columns"),
    "image": (
        with_step("INPUT_IMAGE", image_mime_type="image/png", image_content="a.png"),
        3,
        "image_content",
        "base64",
    ),
    "cut image": (
        with_step("INPUT_IMAGE", image_mime_type="image/png", image_content="A" * 32767),
        3,
        "image_content",
        "Excel",
    ),
    "gif": (
        with_step("INPUT_IMAGE", image_content="data:image/gif;base64,AAAA"),
        3,
        "image_mime_type",
        "image/png",
    ),
    **{
        f"json {index}": (with_json(cell), 3, "updated_variables_json", words)
        for index, (cell, words) in enumerate(
            [
                ("{“a”: 1}", "curly"),
                ("{'a': 1}", "double quotes"),
                ("[1]", "not a JSON object"),
                ('{"a": NaN}', "NaN"),
                ('{"a": ' + "9" * 5000 + "}", "too large"),
                ('{"sim": [8944100012345678901]}', "would round '8944100012345678901'"),
                ('{"a": 1, "a": 2}', "twice"),
                ('{"a": "\\ud800"}', "surrogate"),
                (DEEP, "levels deep"),
                ("[" * 100_000, "levels deep"),
            ]
        )
    },
}


@pytest.mark.parametrize("case", ERRORS)
def test_one_mistake_is_one_error_that_names_its_place_and_cause(case):
    content, row, column, words = ERRORS[case]
    [problem] = read(content).problems
    assert (problem.severity, problem.row, problem.column) == ("error", row, column)
    assert words in problem.message


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (with_step("INPUT_TEXT", text_content="hi", tool_name="find"), "tool_name"),
        (with_step("INPUT_TEXT", text_content="hi", tags="late"), "tags"),
        (with_step("INPUT_TEXT", text_content="hi", Owner="QA"), "Owner"),
        (with_step("INPUT_IMAGE", image_mime_type="image/png", image_content="/9j/4AAQ"), "image_mime_type"),
    ],
)
def test_what_would_be_lost_is_a_warning(content, column):
    assert [(p.severity, p.column) for p in read(content).problems] == [("warning", column)]


@pytest.mark.parametrize(
    ("content", "row", "words"),
    [
        (with_answer("Hello, how are you?,"), 2, "put it in quotes"),
        (with_answer(' "Hello, you"'), 2, "put it in quotes"),
        (with_text("#NAME?"), 3, "formula"),
        (with_text("It’s".encode().decode("cp1252")), 3, "wrong encoding"),
        (with_text("Caf\ufffd"), 3, "wrong encoding"),
        (with_rows('A,1,INPUT_TEXT,"Hi', ',2,INPUT_TEXT,It is 27"'), 2, "Close its quote"),
        (with_step("INPUT_IMAGE", image_mime_type="image/png", image_content="see photo"), 3, "as an image"),
        (with_answer("Hello\nA,1,INPUT_TEXT,,Bye"), 3, "display_name of its own"),
        (with_answer("Hello\n,1,INPUT_TEXT,,Bye"), 3, "next turn_index"),
        (with_rows("Café,1,INPUT_TEXT,a", "CAFE\u0301.,1,INPUT_TEXT,b"), 3, "spell the two alike"),
    ],
)
def test_what_is_seldom_meant_is_a_warning(content, row, words):
    [problem] = read(content).problems
    assert (problem.severity, problem.row) == ("warning", row)
    assert words in problem.message


@pytest.mark.parametrize(
    "content",
    [
        with_answer('Hello," a note"'),
        with_answer('"Hello, you", a note'),
        with_answer("Hello,a note,,,"),
        with_answer("Hello, ,"),
        with_rows("A, 1, INPUT_TEXT,a"),
        with_rows("Case 1,1,INPUT_TEXT,a", "Case 1,100,INPUT_TEXT,b"),
        with_rows("Case 1,1,INPUT_TEXT,a", "Case 2,1,INPUT_TEXT,b"),
        with_step("INPUT_IMAGE", image_mime_type="image/heic", image_content="AAAAGGZ0eXBoZWlj"),
    ],
)
def test_what_only_resembles_a_mistake_passes(content):
    assert read(content).problems == []


def test_all_problems_come_at_once_with_the_rows_that_a_spreadsheet_shows():
    text = "sep=,\nTitle\n\n" + with_rows('A,1,INPUT_TEXT,"two\nlines"', "", ",1,NOPE", ",x,INPUT_TEXT,hi")
    assert [(p.row, p.column) for p in read(text).problems] == [(6, "action_type"), (7, "turn_index")]


def test_a_large_image_as_a_data_url_needs_no_type():
    data = base64.b64encode(b"\x89PNG" + bytes(300_000)).decode()
    reading = read(with_step("INPUT_IMAGE", image_content=f"data:image/png;base64,{data}"))
    assert reading.goldens[0].steps[0].cells == {"image_mime_type": "image/png", "image_content": data}


def test_limits_are_stated_and_reached(monkeypatch):
    assert "20 MiB" in read(bytes(MAX_BYTES + 1)).problems[0].message
    assert "lines" in read("\n" * (MAX_LINES + 1)).problems[0].message
    assert read(with_json(json.dumps(json.loads(DEEP)["a"]))).valid
    monkeypatch.setattr("ces_mcp.sources.spreadsheet.problems.MAX_ERRORS", 2)
    assert "Stopped after 2" in read(with_rows(*["A,1,NOPE"] * 5)).problems[2].message
    monkeypatch.setattr("ces_mcp.sources.spreadsheet.table.MAX_ROWS", 2)
    assert "2 rows" in read(CLEAN).problems[0].message


@pytest.mark.parametrize(("unlisted", "severity"), [(False, "error"), (True, "warning")])
def test_an_unknown_tool_may_be_in_a_toolset_that_cannot_be_listed(unlisted, severity):
    agent = {"name": "a", "toolsets": [{"toolset": "toolsets/t"}] if unlisted else []}
    app = AppIndex("", {names.TOOL: [{"name": "1", "displayName": "quote_delivery"}], names.AGENT: [agent]})
    assert [problem.severity for problem in read(CLEAN, app=app).problems] == [severity]
