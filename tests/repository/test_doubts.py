"""Arguments and variables that the app does not declare, and tests that expect nothing."""

import pytest

from ces_mcp.emulator import Fault
from tests.support.clients import connect
from tests.support.repositories import HOME, problems, python_tool, reply, under, unnamed
from tests.support.samples import APP
from tests.support.suites import calls, edit, expects, golden, says, user, write

VARIABLES = {"userInput": {"variables": {"orderId": "A-1001"}}}
DOUBTFUL = [
    ([user("Hi"), calls("lookup_order", orderid="A")], "no parameter 'orderid'. Did you mean 'order_id'?"),
    ([user("Hi"), calls("check_stock", zzz=1)], "It takes product, size."),
    ([VARIABLES, user("Hi"), says("Hello")], "no variable 'orderId'. Did you mean 'order_id'?"),
    ([user("Hi"), says("Hello"), expects(updatedVariables={"tier": 1})], "no variable 'tier'."),
    ([user("Hi")], "expects nothing that can fail"),
    ([user("Hi"), expects(updatedVariables={"order_id": "A"})], "expects nothing that can fail"),
]
SCHEMA = """\
openapi: 3.0.0
paths:
  /loans/{loanId}:
    parameters: [{name: loanId, in: path, required: true, schema: {type: string}}]
    post:
      operationId: renew
      parameters:
        - $ref: '#/components/parameters/Days'
        - {name: [odd], in: query, x-ces-session-context: a}
        - {name: session, in: header, x-ces-session-context: $context.session_id}
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Renewal'}}}
    put:
      operationId: replace
      requestBody:
        content: {application/json: {schema: {$ref: 'elsewhere.yaml'}}}
components:
  parameters:
    Days: {name: days, in: query, schema: {type: integer}}
  schemas:
    Renewal:
      allOf: [{required: [reason], properties: {reason: {type: string}}}]
"""


@pytest.mark.parametrize("options", [(), ("--app", APP)], ids=["by the files", "by the app"])
@pytest.mark.parametrize(("steps", "said"), DOUBTFUL)
def test_a_check_warns_with_the_nearest_name(app, root, steps, said, options):
    write(root, {"evals/new.json": golden("New", steps)})
    ((severity, place, message),) = problems(app, *options)
    assert (severity, place.startswith("evals/new.json:"), said in message) == ("warning", True, True)
    assert said in reply(app, "suite", "push", "--allow-write")["warnings"][0]["message"]


@pytest.mark.parametrize(("steps", "said"), DOUBTFUL)
async def test_so_do_the_create_and_update_tools(app, steps, said):
    async with connect(app) as tools:
        created = await tools.call("create_evaluation", evaluation=golden("New", steps))
        updated = await tools.call("update_evaluation", evaluation=golden("New", steps, name="New"))
        renamed = await tools.call("update_evaluation", evaluation={"name": "New", "displayName": "Newer"})
    assert [[said in text for text in each["_warnings"]] for each in (created, updated)] == [[True]] * 2
    assert "_warnings" not in renamed


async def test_a_write_goes_ahead_if_the_declarations_cannot_be_read(app):
    app.inject(Fault(method="GET", path="/toolsets$", status=403))
    async with connect(app) as tools:
        assert (await tools.call("create_evaluation", evaluation=golden("New", DOUBTFUL[0][0])))["name"]


def test_a_warning_is_at_the_line_of_the_name(app, root):
    edit(
        root / "evals/goldens/goldens.yaml",
        "args: {order_id: A-1001}",
        "args:\n              orderid: A-1001",
    )
    edit(root / "evals/simulations/simulations.yaml", "{order_id:", "{order:")
    edit(root / "evals/tool_tests/stock.yaml", "size:", "sise:")
    assert [place for _, place, _ in problems(app, "--include", "simulations")] == [
        "evals/goldens/goldens.yaml:13",
        "evals/simulations/simulations.yaml:5",
        "evals/tool_tests/stock.yaml:4",
    ]


@pytest.mark.parametrize(
    ("parameters", "listed", "is_doubted"),
    [
        (
            "a, /, b: list[str] = (), *more, c: int",
            {"a": "any", "b": "list[str], optional", "c": "int"},
            True,
        ),
        ("a: str = '\\d', **others", {"a": "str, optional"}, False),
        ("a: str, context: ToolContext", {"a": "str"}, True),
        ("a: str,,", None, False),
        ("a=" + "(" * 5000, None, False),
    ],
)
def test_a_python_signature_is_parsed(app, root, parameters, listed, is_doubted):
    write(root, under(HOME, python_tool("extra", parameters)))
    assert reply(app, "coverage")["tools"][0].get("parameters") == listed
    write(root, {"evals/new.json": golden("New", [user("Hi"), calls("extra", other=1)])})
    assert bool(problems(app)) == is_doubted


def test_every_app_has_the_current_date(app, root):
    given = {"userInput": {"variables": {"current_date": "2027-01-01"}}}
    write(root, {"evals/new.json": golden("New", [given, user("Hi"), says("Hello")])})
    assert problems(app) == []


def test_the_function_is_the_one_that_the_tool_names(app, root):
    edit(
        root / HOME / "tools/lookup_order/python_function/python_code.py", "def ", "def helper(x): ...\ndef "
    )
    assert problems(app) == []


def test_an_operation_has_its_parameters_and_the_fields_of_its_body(app, root):
    toolset = {"displayName": "loans", "openApiToolset": {"openApiSchema": "toolsets/loans/api/schema.yaml"}}
    client = {
        "displayName": "show",
        "clientFunction": {"parameters": {"properties": {"page": {"type": "STRING"}}}},
    }
    files = {"toolsets/loans/loans.json": toolset, "toolsets/loans/api/schema.yaml": SCHEMA}
    write(root, under(HOME, files | {"tools/show/show.json": client}))
    listed = {each["name"]: each.get("parameters") for each in reply(app, "coverage")["tools"]}
    assert listed["loans_renew"] == {"loanId": "string", "days": "integer, optional", "reason": "string"}
    assert listed["show"] == {"page": "string, optional"}
    steps = [calls("loans_renew", loanid=1, requestBody={}, session="s"), calls("loans_replace", anything=1)]
    write(root, {"evals/new.json": golden("New", [user("Hi"), *steps])})
    assert [message for *_, message in problems(app)] == [
        "the tool has no parameter 'loanid'. Did you mean 'loanId'?"
    ]


def test_coverage_names_the_parameters_that_nothing_checks(app, root):
    ignored = calls("redeem_voucher", code="A", times={"$matchType": "ignore"})
    write(root, {"evals/new.json": golden("New", [user("Hi"), ignored])})
    edit(root / "evals/tool_tests/stock.yaml", ", size: M", "")
    tools = reply(app, "coverage")["tools"]
    assert {each["name"]: each.get("unassertedParameters") for each in tools} == {
        "check_stock": ["size"],
        "lookup_order": None,
        "redeem_voucher": ["times"],
    }
    assert "Nothing checks times." in unnamed(app, "coverage").stdout
