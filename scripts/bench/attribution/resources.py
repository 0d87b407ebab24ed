"""An app's short YAML form, written out as Google's resources."""

import ast
import textwrap

import yaml

from ces_mcp.emulator.proto import message
from ces_mcp.emulator.state import PROJECT_ID, stable_id
from ces_mcp.models.base import Json

_PYTHON_TYPES = {"STRING": "str", "INTEGER": "int", "NUMBER": "float"}


class Names:
    """Resource names, whose ids are UUIDs that the seed decides and that say nothing of the resource."""

    def __init__(self, seed: str) -> None:
        self._seed = seed
        self.app = f"projects/{PROJECT_ID}/locations/us/apps/{self.id('app')}"

    def renew(self) -> None:
        """From now on everything but the app has another id."""
        self._seed += " again"

    def id(self, label: str) -> str:
        return stable_id(f"{self._seed} {label}")

    def of(self, collection: str, label: str) -> str:
        return f"{self.app}/{collection}/{self.id(f'{collection} {label}')}"

    def each(self, collection: str, labels: list[str]) -> list[str]:
        return [self.of(collection, label) for label in labels]


def collection_of(resource: Json) -> str:
    return resource["name"].split("/")[-2]


def resources(draft: Json, names: Names) -> dict[str, Json]:
    """Every resource of the draft by its name, without times or etags."""
    [(title, app)] = draft["app"].items()
    references = {
        "rootAgent": names.of("agents", app["rootAgent"]),
        "guardrails": names.each("guardrails", app["guardrails"]),
    }
    found = [{"name": names.app, "displayName": title} | app | references]
    for section, write in {
        "agents": lambda _, agent: _agent(agent, names),
        "tools": _tool,
        "toolsets": _toolset,
        "guardrails": lambda _, guardrail: guardrail,
    }.items():
        for label, short in draft[section].items():
            found.append({"name": names.of(section, label), "displayName": label} | write(label, short))
    return {resource["name"]: resource for resource in found}


def _agent(agent: Json, names: Names) -> Json:
    references = {
        "tools": names.each("tools", agent["tools"]),
        "childAgents": names.each("agents", agent.get("childAgents", [])),
        "toolsets": [
            {"toolset": names.of("toolsets", toolset), "toolIds": operations}
            for toolset, operations in agent.get("toolsets", {}).items()
        ],
        "transferRules": [
            rule | {"childAgent": names.of("agents", rule["childAgent"])}
            for rule in agent.get("transferRules", [])
        ],
    }
    return message(**agent | references) | {"llmAgent": {}}


def _schemas(parameters: Json) -> dict[str, Json]:
    """A parameter that is given as plain text is a string with that description."""
    return {
        name: {"type": "STRING", "description": given} if isinstance(given, str) else given
        for name, given in parameters.items()
    }


def _tool(label: str, tool: Json) -> Json:
    common = message(executionType="SYNCHRONOUS", timeout=tool.get("timeout"))
    if code := tool.get("code"):
        [function] = [node for node in ast.parse(code).body if getattr(node, "name", "") == label]
        about = {"name": label, "description": ast.get_docstring(function), "pythonCode": code}
        return common | {"pythonFunction": about}
    schemas = _schemas(tool["parameters"])
    if "python" not in tool:
        parameters = {"type": "OBJECT", "properties": schemas, "required": list(schemas)}
        function = {"name": label, "description": tool["description"], "parameters": parameters}
        return common | {"clientFunction": function}
    signature = ", ".join(f"{name}: {_PYTHON_TYPES[schema['type']]}" for name, schema in schemas.items())
    arguments = "".join(f"    {name}: {schema['description']}\n" for name, schema in schemas.items())
    docstring = f"{tool['description']}\n\nArgs:\n{arguments}"
    body = textwrap.indent(f'"""{docstring}"""\n{tool["python"]}', "    ")
    code = f"def {label}({signature}) -> dict:\n{body}"
    return common | {"pythonFunction": {"name": label, "description": docstring, "pythonCode": code}}


def _toolset(label: str, toolset: Json) -> Json:
    paths = {
        f"/{name}": {"post": _operation(name, operation)} for name, operation in toolset["operations"].items()
    }
    document = {"openapi": "3.0.3", "info": {"title": label, "version": "1"}, "paths": paths}
    schema = yaml.safe_dump(document, allow_unicode=True, sort_keys=False)
    return {"description": toolset["description"], "openApiToolset": {"openApiSchema": schema}}


def _operation(name: str, operation: Json) -> Json:
    parameters = [
        {"name": key, "in": "query", "required": True, "schema": schema | {"type": schema["type"].lower()}}
        for key, schema in _schemas(operation["parameters"]).items()
    ]
    return {
        "operationId": name,
        "description": operation["description"],
        "parameters": parameters,
        "responses": {"200": {"description": "OK"}},
    }
