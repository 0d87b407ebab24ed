"""A repository as cxas-scrapi lays one out, for a part of the sample app."""

import json

from tests.support.reporting import command
from tests.support.suites import write

HOME = "cxas_app/shop"
CONFIG = {
    "gcp_project_id": "sample-project",
    "location": "us",
    "app_name": "Sample shop",
    "deployed_app_id": "sample-shop",
    "app_dir": "cxas_app/",
}
GOLDENS = """\
conversations:
  - conversation: Hello
    tags: [p0]
    turns:
      - user: Hello
        agent: Hello! I can help with orders, returns, products and billing.
  - conversation: Order
    turns:
      - user: What is the status of order A-1001?
        tool_calls:
          - action: lookup_order
            args: {order_id: A-1001}
"""
SIMULATIONS = """\
common_expectations: [The agent is polite.]
evals:
  - name: Asks the hours
    tags: [p0, sim]
    session_parameters: {order_id: A-1001}
    steps:
      - goal: What are your opening hours?
        success_criteria: The store opens from 9 to 18
        response_guide: Be brief.
        max_turns: 2
      - static_utterance: Hello
"""
TOOL_TESTS = """\
tests:
  - name: jackets
    tool: check_stock
    args: {product: trail jacket, size: M}
    expectations:
      response:
        - path: $.result.in_stock
          operator: equals
          value: 7
"""


def python_tool(name, parameters):
    code = f"tools/{name}/python_function/python_code.py"
    return {
        f"tools/{name}/{name}.json": {
            "displayName": name,
            "pythonFunction": {"name": name, "pythonCode": code},
        },
        code: f"raise SystemExit('never run')\n\ndef {name}({parameters}) -> dict:\n    return {{}}\n",
    }


def shop():
    return {
        "app.json": {
            "displayName": "Sample shop",
            "rootAgent": "Shop assistant",
            "variableDeclarations": [{"name": "order_id"}],
        },
        "agents/Shop_assistant/Shop_assistant.json": {
            "displayName": "Shop assistant",
            "tools": ["lookup_order", "check_stock", "redeem_voucher", "end_session"],
        },
        **python_tool("lookup_order", "order_id: str"),
        **python_tool("check_stock", "product: str, size: str = 'M'"),
        **python_tool("redeem_voucher", "code: str, *, times: int = 1"),
    }


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def repository(root, files=None, **config):
    """A file whose content is None is left out."""
    own = {
        ".git/HEAD": "",
        "gecx-config.json": CONFIG | config,
        **under(HOME, shop()),
        "evals/goldens/goldens.yaml": GOLDENS,
        "evals/simulations/simulations.yaml": SIMULATIONS,
        "evals/tool_tests/stock.yaml": TOOL_TESTS,
    }
    return write(
        root, {name: content for name, content in (own | (files or {})).items() if content is not None}
    )


def unnamed(emulator, *arguments):
    """A command that is given no app."""
    return command(emulator, *arguments, env={"CES_MCP_APP": None})


def reply(emulator, *arguments):
    done = unnamed(emulator, *arguments, "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def problems(emulator, *arguments):
    """(severity, file:line, message) for each problem that `suite check` finds."""
    found = reply(emulator, "suite", "check", *arguments).get("problems", ())
    return [(each["severity"], f"{each['file']}:{each.get('line', '')}", each["message"]) for each in found]


def skipped(answer):
    return {each["file"]: each["reason"] for each in answer.get("skipped", ())}


def tool_calls(emulator):
    return [request.json() for request in emulator.requests if request.path.endswith(":executeTool")]
