"""Hiding keys and passwords in resources as they are read, so that no output can hold one.

A secret gives way to a mark such as [hidden kqbtmd]. Its letters depend on the secret alone, so a rotation shows
as a change, and nothing else does. A test's own data is left alone, because it gets written back.
"""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from ces_mcp.domain.secret_patterns import (
    A_FEW_WORDS,
    MARK,
    VALUE_KEYWORDS,
    Span,
    is_random,
    secrets_in_text,
    secrets_in_value,
)
from ces_mcp.domain.values import texts_in
from ces_mcp.models.base import Json, camel

_Marker = Callable[[str], str]

_DEFINITIONS = (
    "apps",
    "agents",
    "tools",
    "toolsets",
    "guardrails",
    "examples",
    "versions",
    "deployments",
    "states",
)
_DEFINITION_TYPES = (".App", ".AppVersion", ".Agent", ".Tool", ".Toolset", ".Guardrail")
# What a test holds, and what `accept` copies into one.
_TEST_DATA = {
    "args",
    "expectation",
    "golden",
    "llmCriteria",
    "observedPayload",
    "payload",
    "scenario",
    "updatedVariables",
    "variables",
}
# What Google writes about a run or a conversation. Any of it may quote a tool's address or the app's code.
_QUOTING = {
    "defaultVariables",
    "error",
    "errorInfo",
    "errorMessage",
    "errorMessages",
    "explanation",
    "justification",
    "optimizationConfig",
    "scoreExplanation",
}
# Other resources and later requests refer to these.
_NEVER_SEARCHED = {"displayName", "display_name", "etag", "nextPageToken"}
_SPAN_LABELS = {"agent", "model", "name", "stage", "tool call id", "type"}
_SIDES = ("originalResource", "newResource")
_ABOUT_A_TEST = re.compile(
    r"(?:^|/apps/[^/]+/)(?:scheduled)?evaluation(?:s|runs?|datasets?|expectations?)?(?:/|$)", re.IGNORECASE
)


def hide_secrets(message: Json, collection: str) -> Json:
    """Returns a resource of the collection, or a page of them, which it has changed in place."""
    if collection in _DEFINITIONS:
        message.update(without_secrets(message, _mark))
    elif collection == "changelogs":
        for entry in _objects(message.get("changelogs")) or [message]:
            _hide_in_entry(entry)
    else:
        _hide_in_record(message, _mark)
    return message


def _mark(secret: str) -> str:
    """One text in 16 has the mark of a secret that a person may have chosen, so it cannot confirm a guess."""
    digest = sha256(secret.encode(errors="replace")).digest()[: 6 if is_random(secret) else 1]
    # Letters, since --redact would mask digits.
    return f"[hidden {''.join('bcdfghjkmnpqrstv'[byte % 16] for byte in digest)}]"


def without_secrets(value: Any, mark: _Marker, name: str = "") -> Any:
    """Returns a copy of part of a definition or a draft, which is the value of the field or variable `name`."""
    if isinstance(value, str):
        if name in _NEVER_SEARCHED:
            return value
        if not (spans := [*secrets_in_value(name, value), *secrets_in_text(value)]):
            return value
        text = _replaced(value, spans, mark)
        # The schema has to stay YAML, in which a bracket opens a list.
        return MARK.sub(r"(\g<words>)", text) if camel(name) == "openApiSchema" else text
    if isinstance(value, list):
        return [without_secrets(item, mark, name) for item in value]
    if isinstance(value, dict):
        return {key: without_secrets(item, mark, _name_of(key, value, name)) for key, item in value.items()}
    return value


def _name_of(key: str, holder: Json, holder_name: str) -> str:
    """The name that tells whether a field's value is secret, which is not always the field's own."""
    if camel(holder_name) == "customHeaders":
        return "secret"
    if holder_name.lower().endswith(("mapping", "mappings")):
        return ""
    # A field mask has left out the variable's name.
    if key == "schema" and holder_name.lower().endswith("declarations") and "name" not in holder:
        return "secret"
    if key in ("schema", "value", *VALUE_KEYWORDS):
        return str(holder.get("name") or holder_name)
    return key


def _hide_in_entry(entry: Json) -> None:
    is_about_a_test = any(_ABOUT_A_TEST.search(str(entry.get(key))) for key in ("resource", "resourceType"))
    marks: dict[str, str] = {}

    def old_mark(secret: str) -> str:
        return marks.setdefault(secret, _mark(secret))

    def new_mark(secret: str) -> str:
        # Two passwords may share a letter, and the change must still show.
        mark = _mark(secret)
        return marks.setdefault(secret, mark.replace("]", " new]") if mark in marks.values() else mark)

    sides = [] if is_about_a_test else list(zip(map(entry.get, _SIDES), (old_mark, new_mark), strict=True))
    for resource, mark in [*sides, *((each, _mark) for each in _objects(entry.get("dependentResources")))]:
        if isinstance(resource, dict) and not _is_test(resource):
            resource.update(without_secrets(resource, mark))
    if isinstance(description := entry.get("description"), str) and not is_about_a_test:
        quoted = (found.span() for secret in marks for found in re.finditer(re.escape(secret), description))
        # A very short secret would match ordinary words.
        spans = [*secrets_in_text(description), *((start, end) for start, end in quoted if end - start > 5)]
        entry["description"] = _replaced(description, spans, old_mark)


def _is_test(resource: Json) -> bool:
    """For where a field mask has left out what an entry is about."""
    return not _TEST_DATA.isdisjoint(resource) or bool(_ABOUT_A_TEST.search(str(resource.get("name"))))


def _hide_in_record(record: Json, mark: _Marker) -> None:
    """Results are most of what is read, so only the few fields that can quote a key are searched."""
    if expectation := record.get("expectation"):
        mark = _sparing(expectation)
    for key, value in record.items():
        if key in _QUOTING:
            record[key] = without_secrets(value, mark)
        elif type(value) is dict and key not in _TEST_DATA:
            if key == "attributes":
                _hide_in_span(value, mark)
            elif key == "response":
                _hide_in_response(value, mark)
            else:
                _hide_in_record(value, mark)
        elif type(value) is list:
            for item in value:
                if type(item) is dict:
                    _hide_in_record(item, mark)


def _sparing(expectation: Any) -> _Marker:
    """What a test expects is its own data, and a mark in its place would show as a difference."""
    return lambda secret: secret if any(secret in text for text in texts_in(expectation)) else _mark(secret)


def _hide_in_response(response: Json, mark: _Marker) -> None:
    """It is a tool's, or an operation's if it has one of Google's types."""
    type_ = str(response.get("@type"))
    if not type_.startswith("type.googleapis.com/google.cloud."):
        response.update(_data_without_secrets(response, mark))
    elif type_.endswith(_DEFINITION_TYPES):
        response.update(without_secrets(response, mark))
    elif type_.endswith(".ExportAppResponse") and "appContent" in response:
        response["appContent"] = without_secrets(response["appContent"], mark, "secret")
    else:
        _hide_in_record(response, mark)


def _hide_in_span(attributes: Json, mark: _Marker) -> None:
    for key, value in attributes.items():
        if key == "response":
            attributes[key] = _data_without_secrets(value, mark)
        elif key not in _TEST_DATA and key not in _SPAN_LABELS:
            attributes[key] = without_secrets(value, mark, key)


def _data_without_secrets(value: Any, mark: _Marker) -> Any:
    """A tool's response is the app's data: a field's name tells nothing, and ids look like keys."""
    if isinstance(value, str):
        return _replaced(value, secrets_in_text(value, A_FEW_WORDS), mark)
    if isinstance(value, list):
        return [_data_without_secrets(item, mark) for item in value]
    if isinstance(value, dict):
        return {key: _data_without_secrets(item, mark) for key, item in value.items()}
    return value


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def hide_in_text(text: str) -> str:
    return _replaced(text, secrets_in_text(text), _mark)


def hide_in_value(value: Any) -> Any:
    return without_secrets(value, _mark)


def _replaced(text: str, spans: Iterable[Span], mark: _Marker) -> str:
    parts, done = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > max(start, done):
            secret = text[max(start, done) : end]
            # The lines after a private key keep their numbers.
            parts += [text[done:start], mark(secret), "\n" * secret.count("\n")]
            done = end
    return "".join([*parts, text[done:]])
