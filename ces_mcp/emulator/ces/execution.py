"""Calling one tool. No code is run: the sample's tools have set answers, and a test can give others some."""

from ces_mcp import names
from ces_mcp.emulator import tool_names
from ces_mcp.emulator.proto import message
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.shop import changes, parts
from ces_mcp.emulator.state import SAMPLE_APP
from ces_mcp.emulator.status import RpcError, invalid, not_found
from ces_mcp.models import ces_app
from ces_mcp.models.base import Json


def _execute(call: Call) -> Json:
    body, store = call.body, call.state.store
    store.get(call.name)
    if not (use := message(tool=body.get("tool"), toolsetTool=body.get("toolsetTool"))):
        raise invalid("Give tool or toolsetTool.")
    label = next((name for name, own in tool_names.references(store, call.name).items() if own == use), "")
    if not label or label in tool_names.SYSTEM_TOOLS:
        raise not_found(str(use.get("tool") or "/tools/".join(use["toolsetTool"].values())))
    is_python = "tool" in use and "pythonFunction" in store.get(use["tool"])
    if "context" in body and not is_python:
        raise invalid("Only a Python tool takes a context.")
    variables = dict(body.get("variables") or body.get("context", {}).get("state") or {})
    if own := call.state.tool_answers.get(label):
        answer = own(body.get("args", {}), variables)
    else:
        answer = _sample_answer(call.name, label, body.get("args", {}))
    return use | message(response={"result": answer} if is_python else answer, variables=variables)


def _sample_answer(app: str, label: str, args: Json) -> object:
    tool = next((each for each in parts.TOOLS if each.display_name == label and app == SAMPLE_APP), None)
    if not tool:
        raise RpcError(
            "FAILED_PRECONDITION", f"The emulator runs no code, and has no set answer for {label}."
        )
    if args.keys() != set(tool.parameters):
        raise invalid(f"{label} takes these arguments: {', '.join(tool.parameters) or 'none'}.")
    try:
        answer = changes.answer_of(tool, args, changes.CHANGES)
    except (KeyError, TypeError, AttributeError) as error:
        raise invalid(f"{label} raised {type(error).__name__}: {error}") from None
    return answer.get("result", answer)


ROUTES = [
    Route(
        "POST",
        names.APP,
        _execute,
        ces_app.ExecuteToolResponse,
        verb="executeTool",
        body=ces_app.ExecuteToolRequest,
    )
]
