import csv
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.jobs.goldens.format import ACTIONS, COLUMNS, Golden, Step
from ces_mcp.jobs.goldens.from_api import from_evaluation
from ces_mcp.jobs.goldens.reader import read
from ces_mcp.jobs.goldens.template import EXAMPLES
from ces_mcp.jobs.goldens.to_api import to_evaluation
from ces_mcp.jobs.goldens.writer import for_spreadsheet, for_upload
from tests.support.generated import generate

TEXT = st.text("ab7 '\"=+-@,;\t\r\né語\0", min_size=1, max_size=8).filter(str.strip)
NAME = st.text("ab '=-,é", min_size=1, max_size=6).map(str.strip).filter(bool)
VALUE = (
    st.none() | st.booleans() | st.integers(-99, 99) | st.floats(-9, 9) | TEXT | st.lists(TEXT, max_size=2)
)
OBJECT = st.dictionaries(TEXT, VALUE, min_size=1, max_size=2)
CELLS = {
    **dict.fromkeys(("text_content", "expectation_note"), TEXT),
    **dict.fromkeys(("response_agent", "tool_name", "agent_transfer_target"), NAME),
    **dict.fromkeys(("tool_call_args_json", "tool_response_json", "updated_variables_json"), OBJECT),
    "image_mime_type": st.just("image/png"),
    "image_content": st.sampled_from(["iVBORw0KGgo=", "iVBORw0KGgr7/w=="]),
}
STEP = st.one_of(
    st.builds(
        Step,
        st.just(name),
        st.fixed_dictionaries(
            {c: CELLS[c] for c in action.required}, optional={c: CELLS[c] for c in action.optional}
        ),
    )
    for name, action in ACTIONS.items()
)
NAMES = st.lists(NAME, min_size=1, max_size=2, unique=True)
METADATA = st.fixed_dictionaries(
    {}, optional={"description": TEXT, "tags": NAMES, "evaluation_groups": NAMES}
)
TURN = st.lists(STEP, min_size=1, max_size=3).map(
    lambda steps: sorted(steps, key=lambda step: step.action != "INPUT_TEXT")
)
GOLDEN = st.builds(Golden, NAME, METADATA, st.lists(TURN, min_size=1, max_size=3))


def cells_of(text):
    return [cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row]


@settings(max_examples=60)
@given(st.lists(GOLDEN, min_size=1, max_size=3, unique_by=lambda golden: golden.display_name))
def test_export_then_read_gives_the_same_goldens_and_no_formula(goldens):
    conversions = [from_evaluation(to_evaluation(golden, AppIndex()), AppIndex()) for golden in goldens]
    assert [loss for conversion in conversions for loss in conversion.losses] == []
    text = for_spreadsheet(conversion.golden for conversion in conversions)
    reading = read(text.encode())
    assert (reading.goldens, reading.problems) == (goldens, [])
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells_of(text))


@given(st.binary(max_size=40), st.integers(0, 1300), st.sampled_from(["", "utf-16", "shift_jis"]))
def test_any_bytes_give_a_report(noise, position, encoding):
    sample = for_upload(EXAMPLES).encode()
    assert not read(noise, encoding).valid
    reading = read(sample[:position] + noise + sample[position + 3 :], encoding)
    assert not reading.valid or read(for_spreadsheet(reading.goldens)).goldens == reading.goldens


@pytest.mark.parametrize("seed", range(30))
def test_whatever_google_stores_exports_as_a_valid_file(seed):
    evaluation = generate("ces", "Evaluation", random.Random(seed))
    evaluation.pop("scenario", None)
    turns = evaluation.setdefault("golden", {}).setdefault("turns", [])
    turns.append({"steps": [{"userInput": {"text": "hi"}}]})
    golden = from_evaluation(evaluation, AppIndex()).golden
    reading = read(for_spreadsheet([golden]))
    assert reading.valid
    assert reading.goldens == [golden]


def test_the_upload_carries_no_guard():
    golden = Golden("=A", {}, [[Step("INPUT_TEXT", {"text_content": "+1 555"})]])
    assert {"'=A", "'+1 555"} < set(cells_of(for_spreadsheet([golden])))
    assert {"=A", "+1 555"} < set(cells_of(for_upload(read(for_spreadsheet([golden])).goldens)))


def test_the_template_shows_every_column_and_action():
    used = {
        column for g in EXAMPLES for cells in (g.metadata, *(s.cells for s in g.steps)) for column in cells
    }
    assert used == set(COLUMNS[3:])
    assert {step.action for golden in EXAMPLES for step in golden.steps} == set(ACTIONS)


def test_losses_are_named_by_turn_even_for_fields_that_we_do_not_know():
    steps = [{"userInput": {"text": "hi"}}, {"expectation": {"updatedVariables": {"a": 1}, "novel": 1}}]
    turns = [{"steps": [{"userInput": {"event": {"event": "welcome"}}}]}, {"steps": steps}]
    stored = {
        "displayName": "A",
        "tags": ["a;b"],
        "evaluationMetricsConfigOverride": {},
        "golden": {"turns": turns},
    }
    assert list(map(str, from_evaluation(stored, AppIndex()).losses)) == [
        "metric and threshold overrides",
        "the exact value of tags",
        "events (turn 1)",
        "whole turns, so later ones move up (turn 1)",
        "expected variables (turn 2)",
        "expectation.novel (turn 2)",
    ]


def test_an_unnamed_speaker_is_the_agent_that_has_the_conversation():
    app = AppIndex(
        "", {names.AGENT: [{"name": "1", "displayName": "Root"}, {"name": "2", "displayName": "Billing"}]}
    )
    app.root_agent = "agents/1"
    says = {"expectation": {"agentResponse": {"role": "agent", "chunks": [{"text": "hi"}]}}}
    steps = [says, {"expectation": {"agentTransfer": {"targetAgent": "agents/2"}}}, says]
    golden = from_evaluation({"displayName": "A", "golden": {"turns": [{"steps": steps}]}}, app).golden
    assert [step.cells.get("response_agent") for step in golden.steps] == ["Root", None, "Billing"]
