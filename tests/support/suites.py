"""Folders of evaluations, made to order."""

import json
import shutil
import subprocess
from contextlib import asynccontextmanager
from textwrap import dedent

from ces_mcp.session import Caller
from tests.support.clients import dispatcher_for
from tests.support.samples import APP, LOCATION

PIPELINE = "ci@sample-project.iam.gserviceaccount.com"
SCHEDULE = f"{APP}/scheduledEvaluationRuns/nightly"
SCHEMA = """\
openapi: 3.0.0
paths:
  /branches:
    parameters: []
    get: {operationId: findBranch}
    post: {operationId: openBranch}
"""

CONVERSATIONS = """\
# Kept by the shop team.
common_session_parameters: {tier: gold}
common_expectations:
  - The agent is polite.
conversations:
  - conversation: Jacket
    tags: [p0]
    session_parameters: {account: 007}
    turns:
      - user:  # a greeting
        agent: "# silent"
      # The size is what matters.
      - user: Do you have the trail jacket in medium?
        agent: We have 7 of the trail jacket in medium.
        tool_calls:
          - action: check_stock
            args: {size: M}  # as the warehouse spells it
            output: {in_stock: 7}
  # A second conversation.
  - conversation: Refund
    turns:
      - user: I would like a refund
        tool_calls:
          - action: transfer_to_agent
            args: {agent: Returns agent}
"""


def write(folder, files):
    """`files` are texts, bytes or JSON values, by path."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return folder


def contents(folder):
    """Without the record, which git ignores."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != ".ces-mcp")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def fresh_checkout(folder):
    shutil.rmtree(folder / ".ces-mcp")
    return folder


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout


def commit(folder):
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Tests", "--allow-empty")):
        git(folder, *arguments)


def written_by(emulator, author, app=APP):
    """As if that author had last written every evaluation and dataset."""
    for collection in ("evaluations", "evaluationDatasets"):
        for each in held(emulator, collection, app).values():
            emulator.state.store.update(each["name"], lastUpdatedBy=author)


def user(text):
    return {"userInput": {"text": text}}


def expects(**expectation):
    return {"expectation": expectation}


def calls(tool, **args):
    return expects(toolCall={"tool": tool, "args": args})


def says(text):
    return expects(agentResponse={"role": "agent", "chunks": [{"text": text}]})


def golden(display_name, *turns, expectations=(), **fields):
    """Each turn is a list of steps."""
    body = {"turns": [{"steps": steps} for steps in turns or [[user("Hello")]]]}
    body |= {"evaluationExpectations": list(expectations)} if expectations else {}
    return {"displayName": display_name, "golden": body, **fields}


def exported_app():
    """A small bank, as Google exports an app."""
    operation = {"toolsetTool": {"toolset": "branches", "toolId": "findBranch"}}
    return {
        "app.json": {"displayName": "Bank", "rootAgent": "Front desk", "guardrails": ["No pins"]},
        "agents/Front_desk/Front_desk.json": {
            "name": "desk",
            "displayName": "Front desk",
            "instruction": "agents/Front_desk/instruction.txt",
            "tools": ["get_balance", "end_session", "gone"],
            "childAgents": ["Cards"],
            "toolsets": [{"toolset": "branches", "toolIds": ["findBranch"]}],
        },
        "agents/Front_desk/instruction.txt": "Greet the customer.",
        "agents/Cards/Cards.yaml": "display_name: Cards",
        "tools/unrelated/unrelated.json": {"name": "t1", "displayName": "get_balance"},
        "toolsets/branches/branches.json": {
            "name": "ts1",
            "displayName": "branches",
            "openApiToolset": {"openApiSchema": "toolsets/branches/open_api_toolset/open_api_schema.yaml"},
        },
        "toolsets/branches/open_api_toolset/open_api_schema.yaml": SCHEMA,
        "guardrails/No_pins/No_pins.json": {"name": "g1", "displayName": "No pins"},
        "evaluationExpectations/Polite/Polite.json": {
            "name": "x1",
            "displayName": "Polite",
            "llmCriteria": {"prompt": "The agent is polite."},
        },
        "evaluationDatasets/All/All.json": {"name": "d1", "displayName": "All", "evaluations": ["Balance"]},
        "evaluations/Balance/Balance.json": golden(
            "Balance",
            [user("My balance?"), calls("get_balance", account=4.0), expects(toolCall=operation)],
            [user("My card"), expects(agentTransfer={"targetAgent": "Cards"}), calls("end_session")],
            expectations=["Polite"],
            name="e1",
            evaluationDatasets=["All"],
            invalid=True,
        ),
        "evaluations/Lost_card/Lost_card.json": {
            "displayName": "Lost card",
            "evaluationDatasets": ["All"],
            "scenario": {"task": "Report a lost card.", "maxTurns": 5},
        },
    }


def plant_app(emulator, app_id, tools=(), agents=(), toolsets=()):
    """A second app, with parts of these display names under ids of its own."""
    app = emulator.put({"name": f"{LOCATION}/apps/{app_id}", "displayName": app_id})["name"]
    for collection, labels in {"tools": tools, "agents": agents, "toolsets": toolsets}.items():
        for number, label in enumerate(labels):
            emulator.put({"name": f"{app}/{collection}/{app_id}-{number}", "displayName": label})
    return app


def plant_twin(emulator, app_id="twin"):
    """An app with no evaluations, whose parts are named as the sample app's are."""
    held = {
        collection: [each["displayName"] for each in emulator.state.store.members(f"{APP}/{collection}")]
        for collection in ("tools", "agents", "toolsets")
    }
    return plant_app(emulator, app_id, **held)


def held(emulator, collection="evaluations", app=APP):
    return {each["displayName"]: each for each in emulator.state.store.members(f"{app}/{collection}")}


def edit(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new).encode())


@asynccontextmanager
async def session_for(emulator=None, on_progress=None, **options):
    dispatcher = dispatcher_for(emulator, **options)
    try:
        yield dispatcher.begin(Caller("cli"), on_progress)
    finally:
        await dispatcher.aclose()
