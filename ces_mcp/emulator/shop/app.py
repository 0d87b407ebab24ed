"""The sample app's own resources: agents, tools, guardrails, saved versions and the edits between them."""

import json

from ces_mcp.emulator import changelog
from ces_mcp.emulator.proto import message, timestamp
from ces_mcp.emulator.resources import etag
from ces_mcp.emulator.shop import parts
from ces_mcp.emulator.shop.changes import CHANGES, VERSIONS, Change, Version
from ces_mcp.emulator.state import CALLER, SAMPLE_APP, Store
from ces_mcp.models.base import Json
from ces_mcp.models.times import chronological

HOUR = 3600
DAY = 24 * HOUR
EPOCH = 1_789_344_000
"""Monday 14 September 2026, 00:00 UTC. The sample's history is fixed from it."""
CHANGES_BEGIN = EPOCH + 3 * DAY + 9 * HOUR

_MADE_AT = {change: CHANGES_BEGIN + index * HOUR // 2 for index, change in enumerate(CHANGES)}
_THRESHOLDS = {
    "goldenEvaluationMetricsThresholds": {
        "turnLevelMetricsThresholds": {
            "semanticSimilaritySuccessThreshold": 3,
            "overallToolInvocationCorrectnessThreshold": 1,
        },
        "expectationLevelMetricsThresholds": {"toolInvocationParameterCorrectnessThreshold": 1},
    },
    "goldenHallucinationMetricBehavior": "ENABLED",
    "scenarioHallucinationMetricBehavior": "ENABLED",
}
_PERSONAS = {"hurried": "Writes briefly and wants a quick answer.", "chatty": "Friendly, and adds detail."}


def create(store: Store) -> None:
    """The app as it was first released, saved as v1."""
    tools = [_tool(tool) for tool in parts.TOOLS if not tool.in_toolset]
    for resource in (_app(), *map(_agent, parts.AGENTS), *tools, _toolset(), *_guardrails()):
        store.put(_written(resource, EPOCH + 8 * HOUR))
    _save(store, VERSIONS[0], EPOCH + 9 * HOUR)


def revise(store: Store) -> None:
    """Make the edits that lead to v2, saving versions on the way. Only the website moves on to it."""
    for version in VERSIONS[1:]:
        for change in version.changes:
            _apply(store, change)
        soon_after = _MADE_AT[version.changes[-1]] + HOUR // 4
        _save(store, version, CHANGES_BEGIN + 8 * HOUR if version is VERSIONS[-1] else soon_after)
    for id_, version in (("phone", VERSIONS[0]), ("website", VERSIONS[-1])):
        deployment = {"name": f"{SAMPLE_APP}/deployments/{id_}", "displayName": id_.title()}
        store.put(deployment | {"appVersion": version.name, "createTime": timestamp(EPOCH + 9 * HOUR)})


def changes_in(version: Json | None) -> frozenset[Change]:
    """The edits made before the version was saved. The draft has them all."""
    if not version or "createTime" not in version:
        return frozenset(CHANGES)
    saved = chronological(version["createTime"])
    return frozenset(change for change, time in _MADE_AT.items() if time <= saved)


def _written(resource: Json, time: float) -> Json:
    now = timestamp(time)
    return {"createTime": now} | resource | {"updateTime": now, "etag": etag(resource["name"], now)}


def _app() -> Json:
    return {
        "name": SAMPLE_APP,
        "displayName": "Sample shop",
        "description": "Sample data from the ces-mcp emulator: customer support for an outdoor shop.",
        "rootAgent": parts.ROOT.name,
        "guardrails": [guardrail["name"] for guardrail in _guardrails()],
        "modelSettings": {"model": parts.MODEL},
        "languageSettings": {"defaultLanguageCode": "en-US"},
        "variableDeclarations": [
            {"name": "order_id", "description": "The order in question.", "schema": {"type": "STRING"}}
        ],
        "evaluationMetricsThresholds": _THRESHOLDS,
        "evaluationSettings": {
            "goldenRunMethod": "STABLE",
            "goldenEvaluationToolCallBehaviour": "REAL",
            "scenarioEvaluationToolCallBehaviour": "REAL",
        },
        "evaluationPersonas": [
            {
                "name": f"{SAMPLE_APP}/evaluationPersonas/{key}",
                "displayName": key.title(),
                "personality": text,
            }
            for key, text in _PERSONAS.items()
        ],
    }


def _agent(agent: parts.Agent) -> Json:
    tools = [tool for tool in parts.TOOLS if tool.agent is agent]
    tool_ids = [tool.function for tool in tools if tool.in_toolset]
    callback = "def before_agent_callback(callback_context):\n    return None\n"
    return message(
        name=agent.name,
        displayName=agent.display_name,
        instruction=agent.instruction,
        tools=[tool.name for tool in (*tools, parts.END_SESSION) if not tool.in_toolset],
        toolsets=tool_ids and [{"toolset": parts.TOOLSET, "toolIds": tool_ids}],
        childAgents=agent is parts.ROOT and [parts.RETURNS.name, parts.BILLING.name],
        beforeAgentCallbacks=[{"description": agent.callback, "pythonCode": callback}],
    )


def _tool(tool: parts.Tool) -> Json:
    parameters = ", ".join(f"{parameter}: str" for parameter in tool.parameters)
    code = f'def {tool.function}({parameters}) -> dict:\n    """{tool.description}"""\n    {tool.body}\n'
    function = {"name": tool.function, "description": tool.description, "pythonCode": code}
    return {"name": tool.name, "displayName": tool.display_name, "pythonFunction": function}


def _toolset() -> Json:
    paths = {f"/{tool.function}": {"post": _operation(tool)} for tool in parts.TOOLS if tool.in_toolset}
    return {
        "name": parts.TOOLSET,
        "displayName": parts.TOOLSET_NAME,
        "description": "The shop's customer records.",
        "openApiToolset": {"openApiSchema": json.dumps({"openapi": "3.0.0", "paths": paths}, indent=2)},
    }


def _operation(tool: parts.Tool) -> Json:
    parameters = [
        {"name": name, "in": "query", "required": True, "schema": {"type": "string"}}
        for name in tool.parameters
    ]
    return message(operationId=tool.function, summary=tool.description, parameters=parameters)


def _guardrails() -> list[Json]:
    """The second is switched off, so it shows in no timings."""
    return [
        {
            "name": parts.GUARDRAIL,
            "displayName": parts.GUARDRAIL_NAME,
            "enabled": True,
            "contentFilter": {"matchType": "REGEXP_MATCH", "bannedContentsInUserInput": [parts.CARD_NUMBER]},
            "action": {"respondImmediately": {"responses": [{"text": parts.GUARDRAIL_REPLY}]}},
        },
        {
            "name": f"{SAMPLE_APP}/guardrails/medical-advice",
            "displayName": "No medical advice",
            "llmPolicy": {"prompt": "The agent gives no medical advice.", "policyScope": "AGENT_RESPONSE"},
        },
    ]


def _save(store: Store, version: Version, time: float) -> None:
    kinds = ("agents", "tools", "toolsets", "guardrails")
    snapshot = {kind: list(store.members(f"{SAMPLE_APP}/{kind}")) for kind in kinds}
    about = message(
        name=version.name, displayName=version.display_name, description=version.description, creator=CALLER
    )
    saved = _written(about, time)
    store.put(saved | {"snapshot": {"app": store.get(SAMPLE_APP), **snapshot}})
    changelog.record(store, None, saved, time)


def _apply(store: Store, change: Change) -> None:
    old, time = store.get(change.part.name), _MADE_AT[change]
    new = store.put(_written(_edited(old, change), time))
    changelog.record(store, old, new, time, name=change.entry, description=change.description)


def _edited(resource: Json, change: Change) -> Json:
    """With the edit in every field that holds the text: a tool's description is also its docstring."""
    before = change.replaces or change.follows
    after = change.addition if change.replaces else f"{change.follows} {change.addition}"
    edited = dict(resource)
    for field, value in resource.items():
        if isinstance(value, dict):
            edited[field] = _edited(value, change)
        elif isinstance(value, str):
            edited[field] = value.replace(before, after)
    return edited
