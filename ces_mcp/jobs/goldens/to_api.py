"""A golden in the API's JSON form."""

from ces_mcp import names
from ces_mcp.domain.index import AppIndex
from ces_mcp.jobs.goldens.format import Golden, Step
from ces_mcp.models.base import Json


def to_evaluation(golden: Golden, app: AppIndex) -> Json:
    """What the app does not know keeps its display name, as in Google's own exports of an app."""
    return _present(
        name=golden.id and (app.name(names.EVALUATION, golden.id) if app.app else golden.id),
        displayName=golden.display_name,
        description=golden.metadata.get("description"),
        tags=golden.metadata.get("tags"),
        evaluationDatasets=[
            _name(app, names.DATASET, g) for g in golden.metadata.get("evaluation_groups", ())
        ],
        golden={"turns": [{"steps": [_step(step, app) for step in turn]} for turn in golden.turns]},
    )


def _step(step: Step, app: AppIndex) -> Json:
    body = _body(step, app)
    if step.action.startswith("INPUT_"):
        return {"userInput": body}
    return {"expectation": body | _present(note=step.cells.get("expectation_note"))}


def _body(step: Step, app: AppIndex) -> Json:
    cell = step.cells.get
    match step.action:
        case "INPUT_TEXT":
            return _present(text=cell("text_content"))
        case "INPUT_IMAGE":
            return {"image": _present(mimeType=cell("image_mime_type"), data=cell("image_content"))}
        case "INPUT_TOOL_RESPONSE":
            response = _tool(step, app) | {"response": cell("tool_response_json", {})}
            return {"toolResponses": {"toolResponses": [response]}}
        case "INPUT_UPDATED_VARIABLES":
            return _present(variables=cell("updated_variables_json"))
        case "EXPECTATION_TEXT":
            chunk = _present(text=cell("text_content"))
            return {"agentResponse": _present(role=cell("response_agent"), chunks=[chunk])}
        case "EXPECTATION_TOOL_CALL":
            return {"toolCall": _tool(step, app) | _present(args=cell("tool_call_args_json"))}
        case "EXPECTATION_TOOL_RESPONSE":
            return {"toolResponse": _tool(step, app) | {"response": {}}}
        case _:
            agent = _name(app, names.AGENT, cell("agent_transfer_target", ""))
            return {"agentTransfer": _present(targetAgent=agent)}


def _name(app: AppIndex, kind: names.Kind, text: str) -> str:
    return next((app.name(kind, id_) for id_ in app.named(kind, text) or app.matches(kind, text)), text)


def _tool(step: Step, app: AppIndex) -> Json:
    text = step.cells.get("tool_name", "")
    found = [] if app.named(names.TOOL, text) else app.tools_matching(text)
    return found[0] if found else _present(tool=_name(app, names.TOOL, text))


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}
