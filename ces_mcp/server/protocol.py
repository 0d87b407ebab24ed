"""The registry as an MCP server, whatever the transport."""

from collections.abc import Callable
from typing import Any

from mcp import MCPError, types
from mcp.server.caching import CacheHint
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from ces_mcp.errors import ArgumentError, CesMcpError, UnknownToolError, did_you_mean, quoted
from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.registry.schemas import declaration
from ces_mcp.server.instructions import instructions, title
from ces_mcp.server.views import Views, with_view
from ces_mcp.session import Caller
from ces_mcp.tools.prompts import Prompt, offered_prompts
from ces_mcp.version import __version__

RequestContext = ServerRequestContext[Any]

# The lists never change while serving; an hour bounds how long a client misses a restart.
_UNCHANGING = CacheHint(ttl_ms=3_600_000)


def build_server(dispatcher: Dispatcher, identify: Callable[[RequestContext], Caller]) -> Server[Any]:
    """The transport supplies `identify`, which says who is calling."""
    settings = dispatcher.settings
    tools = {
        tool.name: types.Tool.model_validate(with_view(declaration(tool, settings)))
        for tool in dispatcher.catalog.listed
    }

    prompts = offered_prompts(settings)
    views = Views(tools, demo=settings.demo)

    async def list_tools(
        context: RequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(context: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = await dispatcher.call(
                params.name, params.arguments or {}, identify(context), context.session.report_progress
            )
        except UnknownToolError as error:
            raise MCPError(code=types.INVALID_PARAMS, message=str(error)) from None
        except CesMcpError as error:
            # Half a surrogate pair, quoted from the arguments, would end a stdio server.
            text = str(error).encode(errors="backslashreplace").decode()
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text)], structured_content=reply.data
        )

    async def list_prompts(
        context: RequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_listed(prompt) for prompt in prompts.values()])

    async def get_prompt(
        context: RequestContext, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        try:
            if params.name not in prompts:
                raise ArgumentError(
                    f"Unknown prompt {quoted(params.name)}.{did_you_mean(params.name, prompts)}"
                )
            text = prompts[params.name].render(params.arguments or {}, settings)
        except ArgumentError as error:
            raise MCPError(code=types.INVALID_PARAMS, message=str(error)) from None
        return types.GetPromptResult(
            messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))]
        )

    server = Server[Any](
        "ces-mcp",
        version=__version__,
        title=title(settings),
        instructions=instructions(settings),
        cache_hints={"tools/list": _UNCHANGING, "prompts/list": _UNCHANGING, "resources/list": _UNCHANGING},
        get_tool_input_schema=lambda name: tools[name].input_schema if name in tools else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=views.list_resources,
        on_list_resource_templates=views.list_templates,
        on_read_resource=views.read_resource,
    )
    server.extensions.update(views.extensions)
    return server


def _listed(prompt: Prompt) -> types.Prompt:
    arguments = [types.PromptArgument(name=name, description=text) for name, text in prompt.arguments.items()]
    return types.Prompt(
        name=prompt.name, title=prompt.title, description=prompt.description, arguments=arguments
    )
