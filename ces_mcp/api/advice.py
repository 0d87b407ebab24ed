"""Google's errors, each with the step that usually mends it."""

from typing import Any

from ces_mcp import names
from ces_mcp.api.credentials import Credentials
from ces_mcp.api.replies import decode
from ces_mcp.api.request import Request
from ces_mcp.domain.secrets import hide_in_text
from ces_mcp.errors import ApiError, Prerequisite
from ces_mcp.names import Service

MAX_MESSAGE_CHARS = 1500
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def api_error(
    request: Request, http_status: int, body: bytes, credentials: Credentials, token: str
) -> ApiError:
    try:
        error = decode(body).get("error")
    except ValueError as what:
        error = {
            "message": f"The reply was {what}, not one of Google's errors; check --endpoint and any proxy."
        }
    if not isinstance(error, dict):
        error = {"message": error}
    status = str(error.get("status") or _STATUSES.get(http_status, "UNKNOWN"))[:40]
    details = [d for d in _as_list(error.get("details")) if isinstance(d, dict)]
    violations = [
        f"{violation.get('field')}: {violation.get('description')}"
        for detail in details
        for violation in _as_list(detail.get("fieldViolations"))
        if isinstance(violation, dict)
    ]
    message = " ".join([str(error.get("message") or "No message."), *violations])
    message = message.replace(f"Bearer {token}", "[token]")
    # A very short token would match ordinary words.
    message = message.replace(token, "[token]") if len(token) > 7 else message
    message = hide_in_text(message)[:MAX_MESSAGE_CHARS]
    reasons = {str(detail.get("reason")) for detail in details}
    lacking: Prerequisite | None
    if http_status == 401:
        lacking, step = "credentials", credentials.advice
    elif http_status == 403:
        lacking, step = _for_denial(request, message, reasons)
    else:
        lacking, step = None, _for_failure(request, http_status, status)
    failure = ApiError(
        f"{status} ({http_status}): {message}\n{step}".strip(), http_status=http_status, status=status
    )
    failure.lacking = lacking
    return failure


def unknown_fate(request: Request) -> str:
    """Says how to find out what became of a write that was sent and never confirmed."""
    if request.suffix == ":executeTool":
        return "The tool may or may not have done its work, and was not called again."
    if request.suffix == ":runEvaluation":
        check = "call list_evaluation_runs with orderBy create_time and look for a new run"
    elif request.suffix == ":importEvaluations":
        check = "call list_evaluations and look for the imported evaluations"
    elif request.suffix.startswith("/"):
        check = f"list the {request.suffix[1:].partition(':')[0]} of {request.resource}"
    else:
        check = f"read {request.resource} again"
    return f"The change may or may not have happened, and was not sent again. Before you retry, {check}."


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _for_denial(request: Request, message: str, reasons: set[str]) -> tuple[Prerequisite | None, str]:
    project = names.project_of(request.resource)
    if "USER_PROJECT_DENIED" in reasons:
        return "quota_project", (
            "Grant roles/serviceusage.serviceUsageConsumer on the quota project, or change --quota-project."
        )
    if "quota project" in message.lower():
        return "quota_project", (
            f"Set a quota project: start ces-mcp with --quota-project {project}, or run "
            f"`gcloud auth application-default set-quota-project {project}`."
        )
    if "SERVICE_DISABLED" in reasons:
        api = f"{request.service.value}.googleapis.com"
        return "enabled_api", f"Enable the API: `gcloud services enable {api} --project {project}`."
    if "ACCESS_TOKEN_SCOPE_INSUFFICIENT" in reasons:
        return (
            "credentials",
            "The token needs the cloud-platform scope: run `gcloud auth application-default login`.",
        )
    permission = _permission_in_no_role(request)
    wanted = f"the permission {permission}" if permission else f"the role {_role(request)}"
    remark = " No predefined role is known to hold it." if permission else ""
    return None, f"Ask for {wanted} on project {project}, and check the name for typing errors.{remark}"


def _permission_in_no_role(request: Request) -> str:
    if request.suffix == ":runEvaluationResultMetrics":
        return "ces.evaluationResults.runEvaluationResultMetrics"
    is_collection = request.suffix == f"/{names.SCHEDULE.collection}"
    if not (is_collection or names.SCHEDULE.matches(request.resource)):
        return ""
    verbs = {
        "GET": "list" if is_collection else "get",
        "POST": "create",
        "PATCH": "update",
        "DELETE": "delete",
    }
    return f"ces.{names.SCHEDULE.collection}.{verbs[request.method]}"


def _role(request: Request) -> str:
    """The narrowest of Google's predefined roles that allows the request."""
    if request.service is Service.SEARCH:
        if request.is_read:
            return "roles/discoveryengine.viewer"
        if request.suffix == "/evaluations":
            return "roles/discoveryengine.admin (the editor role lacks discoveryengine.evaluations.create)"
        return "roles/discoveryengine.editor"
    if request.suffix == ":cancel":
        return (
            "roles/ces.admin (it can also delete the app; a custom role with ces.operations.cancel is safer)"
        )
    # Drafting an evaluation only reads its conversation. An export changes nothing, yet a viewer may not make one.
    if request.suffix == ":generateEvaluation" or (
        request.is_read and not request.suffix.endswith(":export")
    ):
        return "roles/ces.viewer"
    return "roles/ces.evalsEditor"


def _for_failure(request: Request, http_status: int, status: str) -> str:
    if 300 <= http_status < 400:
        return "Redirects are not followed, because the token would go with them. Check --endpoint."
    if status == "ALREADY_EXISTS":
        return "Choose another id and display name, or update the one that exists."
    if status == "ABORTED" and not request.is_read:
        return "It changed after you read it. Read it again, then repeat the change with the new etag."
    if http_status == 404:
        return "Check the name, its project and its location. The matching list_ tool shows what exists."
    if http_status == 429:
        return "A quota is used up. Try again later; if others share the project, lower --read-quota."
    if http_status == 501:
        return "The service does not support this request. Nothing was changed, deleted or recreated."
    if http_status >= 500 or http_status == 408:
        return "The fault is at Google. Try again shortly." if request.is_read else unknown_fate(request)
    if status == "FAILED_PRECONDITION" and request.method == "DELETE" and "/evaluations/" in request.resource:
        return "If a dataset holds this evaluation, take it out first or pass force: true."
    return "Correct the request and call again."
