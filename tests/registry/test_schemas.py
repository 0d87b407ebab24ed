import jsonschema
import pytest

from ces_mcp.settings import DEFAULT_TOOLSETS
from tests.support.clients import connect, size


async def listed(**options):
    async with connect(**options) as tools:
        return [
            tool.model_dump(by_alias=True, exclude_none=True)
            for tool in (await tools.client.list_tools()).tools
        ]


def nodes(schema):
    yield schema
    for child in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        yield from nodes(child)


async def test_every_tool_follows_the_portable_profile():
    tools = await listed(app="")
    assert len({tool["name"] for tool in tools}) == len(tools)
    for tool in tools:
        assert len(tool["name"]) <= 40
        assert tool["title"]
        assert 40 < len(tool["description"]) < 1000
        assert size(tool["inputSchema"]) < 4000
        assert set(tool["annotations"]) == {
            "readOnlyHint",
            "destructiveHint",
            "idempotentHint",
            "openWorldHint",
        }
        for schema in (tool["inputSchema"], tool["outputSchema"]):
            assert schema["type"] == "object"
            for node in nodes(schema):
                keywords = {
                    "type",
                    "properties",
                    "items",
                    "description",
                    "enum",
                    "required",
                    "minimum",
                    "maximum",
                }
                assert set(node) <= keywords, tool["name"]
                assert node["type"] in ("object", "array", "string", "integer", "number", "boolean"), tool[
                    "name"
                ]
                assert (node["type"] == "array") == ("items" in node)
        assert not any({"enum", "required"} & set(node) for node in nodes(tool["outputSchema"]))


async def test_the_default_list_is_short_and_read_only():
    tools = await listed(app="", toolsets=DEFAULT_TOOLSETS, allow_write=False, allow_delete=False)
    assert len(tools) <= 38
    assert size(tools) <= 42_000
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools)


async def test_full_schemas_are_valid_and_complete():
    tools = {tool["name"]: tool for tool in await listed(schemas="full")}
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool["outputSchema"])
    assert len(tools["get_evaluation_result"]["outputSchema"]["$defs"]) == 46


@pytest.mark.parametrize(("options", "required"), [({"app": ""}, ["parent"]), ({}, None)])
async def test_a_default_app_makes_the_parent_optional(options, required):
    [tool] = [tool for tool in await listed(**options) if tool["name"] == "list_evaluations"]
    assert tool["inputSchema"].get("required") == required


@pytest.mark.parametrize(
    ("options", "form"), [({"app": ""}, "apps/*/evaluationRuns/*"), ({}, "display name, `latest`")]
)
async def test_short_names_are_offered_only_where_they_work(options, form):
    tools = {tool["name"]: tool["inputSchema"]["properties"] for tool in await listed(**options)}
    assert form in tools["get_evaluation_run"]["name"]["description"]
    assert tools["get_evaluation_result"]["name"]["description"].endswith("/results/*")
