"""Hiding keys and passwords in resources as they are read, so that no output can hold one.

A secret gives way to a mark such as [hidden kqbtmd]. Its letters depend on the secret alone, so a rotation shows
as a change, and nothing else does. A test's own data is left alone, because it gets written back.
"""

import re
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any

from ces_mcp.domain.values import is_set
from ces_mcp.models.base import Json, camel

MARK = re.compile(r"[\[(](?P<words>hidden[ ][b-v](?:[b-v]{5})?(?P<new>[ ]new)?)[\])]")

_Marker = Callable[[str], str]
_Span = tuple[int, int]

_DEFINITIONS = ("apps", "agents", "tools", "toolsets", "guardrails", "examples", "versions", "deployments")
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
_SPAN_LABELS = {"agent", "model", "name", "stage", "tool call id", "type"}
_SIDES = ("originalResource", "newResource")
_VALUE_KEYWORDS = ("default", "example", "const", "enum")
_ABOUT_A_TEST = re.compile(
    r"(?:^|/apps/[^/]+/)(?:scheduled)?evaluation(?:s|runs?|datasets?|expectations?)?(?:/|$)", re.IGNORECASE
)


def hide_secrets(message: Json, collection: str) -> Json:
    """Returns a resource of the collection, or a page of them, which it has changed in place."""
    if collection in _DEFINITIONS:
        message.update(_hidden(message, _mark))
    elif collection == "changelogs":
        for entry in _objects(message.get("changelogs")) or [message]:
            _hide_in_entry(entry)
    else:
        _hide_in_record(message)
    return message


def _mark(secret: str) -> str:
    """One text in 16 has the mark of a secret that a person may have chosen, so it cannot confirm a guess."""
    is_random = len(secret) >= 20 and len(re.findall(r"[0-9]+|[a-z]+|[A-Z][a-z]+|[A-Z]+", secret)) >= 10
    digest = sha256(secret.encode(errors="replace")).digest()[: 6 if is_random else 1]
    # Letters, since --redact would mask digits.
    return f"[hidden {''.join('bcdfghjkmnpqrstv'[byte % 16] for byte in digest)}]"


def _hidden(value: Any, mark: _Marker = _mark, name: str = "") -> Any:
    """Returns a copy of part of a definition, which is the value of the field or variable `name`."""
    if isinstance(value, str):
        if name in ("etag", "nextPageToken"):
            return value
        if not (spans := [*_in_value(name, value), *_in_text(value)]):
            return value
        text = _replaced(value, spans, mark)
        # The schema has to stay YAML, in which a bracket opens a list.
        return MARK.sub(r"(\g<words>)", text) if camel(name) == "openApiSchema" else text
    if isinstance(value, list):
        return [_hidden(item, mark, name) for item in value]
    if isinstance(value, dict):
        return {key: _hidden(item, mark, _name_of(key, value, name)) for key, item in value.items()}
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
    if key in ("schema", "value", *_VALUE_KEYWORDS):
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
            resource.update(_hidden(resource, mark))
    if isinstance(description := entry.get("description"), str) and not is_about_a_test:
        quoted = (found.span() for secret in marks for found in re.finditer(re.escape(secret), description))
        # A very short secret would match ordinary words.
        spans = [*_in_text(description), *((start, end) for start, end in quoted if end - start > 5)]
        entry["description"] = _replaced(description, spans, old_mark)


def _is_test(resource: Json) -> bool:
    """For where a field mask has left out what an entry is about."""
    return not _TEST_DATA.isdisjoint(resource) or bool(_ABOUT_A_TEST.search(str(resource.get("name"))))


def _hide_in_record(record: Json) -> None:
    """Results are most of what is read, so only the few fields that can quote a key are searched."""
    for key, value in record.items():
        if key in _QUOTING:
            record[key] = _hidden(value)
        elif type(value) is dict and key not in _TEST_DATA:
            if key == "attributes":
                _hide_in_span(value)
            elif key == "response":
                _hide_in_response(value)
            else:
                _hide_in_record(value)
        elif type(value) is list:
            for item in value:
                if type(item) is dict:
                    _hide_in_record(item)


def _hide_in_response(response: Json) -> None:
    """It is a tool's, or an operation's if it has one of Google's types."""
    type_ = str(response.get("@type"))
    if type_.endswith(_DEFINITION_TYPES) or _reports_failure(response):
        response.update(_hidden(response))
    elif type_.endswith(".ExportAppResponse") and "appContent" in response:
        response["appContent"] = _hidden(response["appContent"], _mark, "secret")
    elif type_.startswith("type.googleapis.com/google."):
        _hide_in_record(response)


def _hide_in_span(attributes: Json) -> None:
    for key, value in attributes.items():
        if key in _TEST_DATA or key in _SPAN_LABELS or not isinstance(value, str | dict | list):
            continue
        if key != "response" or _reports_failure(value):
            attributes[key] = _hidden(value, _mark, key)


def _reports_failure(response: Any) -> bool:
    """Any other response of a tool may be accepted into a golden."""
    if not isinstance(response, dict):
        return False
    fields = {key.lower().replace("_", ""): value for key, value in response.items()}
    statuses = (str(fields[key]).lower() for key in ("status", "statuscode") if key in fields)
    return (
        any(is_set(fields.get(key)) for key in ("error", "errors", "errormessage", "iserror"))
        or fields.get("success") is False
        or any(re.fullmatch(r"error|failure|[45]\d\d(\.0)?", status) for status in statuses)
        or (
            str(fields.get("status")).lower() == "failed"
            and any(is_set(fields.get(key)) for key in ("message", "reason", "detail"))
        )
        or any(_reports_failure(fields.get(key)) for key in ("result", "output", "response"))
    )


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def hide_in_text(text: str) -> str:
    return _replaced(text, list(_in_text(text)), _mark)


def _replaced(text: str, spans: list[_Span], mark: _Marker) -> str:
    parts, done = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > max(start, done):
            parts += [text[done:start], mark(text[max(start, done) : end])]
            done = end
    return "".join([*parts, text[done:]])


# Every pattern starts at a literal or at the start of a word, and its repeats are bounded or never give back, so
# the time is linear in the text.
_KNOWN_SHAPE = re.compile(
    r"""-----BEGIN[A-Z ]{0,20}PRIVATE\ KEY-----(?=(?:\\[rn]|[\s"']){0,80}+(?:[\w+/]{16}|Proc-Type))
        (?:[^-]++|-(?!----))*+(?:-----END[A-Z ]{1,32}-----)?
    | (?<![\w-])(?:
        (?:AIza|ya29\.|GOCSPX-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|sk-(?:proj|ant|svcacct)-)
            [\w-]{16}[\w.-]*(?<!\.)
        | sk-\w{20,}+ | A[KS]IA[A-Z0-9]{16}\b | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)
# Places that hold a credential whatever it is called: in an address, in `auth=(user, "…")` and after Bearer.
_IN_PLACE = re.compile(
    r"""://[^\s/:@"']{0,100}+:(?P<password>[^\s/"'?\#]{1,200})@
    | ://(?P<user>[\w-]{20,200}+)@
    | hooks\.slack\.com/(?:services|workflows|triggers)/(?P<webhook>[\w/-]{16,}+)
    | [?&]code=(?P<code>[\w%=-]{30,}+)
    | (?:auth[ ]?=[ ]?|Auth)\((?:[\w.]{1,80}+|"[^"\n]{0,80}+"|'[^'\n]{0,80}+'),\s{0,80}+
        ["'](?P<login>[^"'\n]{1,200}+)["']
    | (?:[Bb]earer|Basic)\ (?P<bearer>(?=[\w.~+/-]{0,200}[0-9=]|[\w-]{20})[A-Za-z0-9][\w.~+/-]{7,}+=*+)""",
    re.VERBOSE | re.ASCII,
)
_NAME_END = re.compile(
    rb"(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth(?:orization)?|cookie|sig(?:nature)?|appid)"
    rb"(?:[_-]?(?:v?\d{1,4}|value|prod|dev|test|old|new))?(?![\w-])"
)
_NAME_START = re.compile(r"(?<![\w-])[\w-]++$", re.ASCII)
_GETTER = r"""[\w.]{0,40}(?:getenv|get|setdefault)\(\s*+(?:"[^"\n]{0,80}+"|'[^'\n]{0,80}+')"""
# What may follow a name: `= "…"`, `": "…"`, `: str = "…"`, `= getenv("X", "…")`, `", "…"`, `") or "…"`, `is "…"`.
_LITERAL = re.compile(
    rf"""(?: (?:\\?["'])?\]?[ ]*+(?::[ ]*+[\w\[\]| ]{{1,30}}?=|[=!:]=|[=:])[ ]*+(?:(?:\(|\\\n)\s*+)?
            (?:{_GETTER}(?:,\s*+|\)[ ]or[ ]))?
        | (?P<argument>["'],\s*+(?:default=)?) | ["']\)[ ]or[ ] | [ ]is:?[ ] )
    [rbf]?(?P<quote>\"{{3}}|'{{3}}|\\?["'`])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\])){{1,4000}}+)(?P=quote)""",
    re.VERBOSE,
)
# The same without quotes, as in a query, a header, YAML or prose.
_BARE = re.compile(
    r"""(?:=|:[ ]*+|[ ]is:?[ ])(?P<scheme>(?:Bearer|Basic|Token)[ ])?
    (?P<value>[\w+/%~!@*$-]++(?:[.:=]++[\w+/%~!@*$-]++){0,5}+=*+)(?![(\[{])""",
    re.VERBOSE | re.ASCII,
)
_BEFORE_AN_ARGUMENT = re.compile(r"""(?:getenv|get|setdefault|header|variable)\(\s*["']$""")
_SCHEMA_PART = re.compile(
    rf"""(?<![\w-])(?: name["']?:[ ]*+["']?(?P<name>[\w-]++)
    | (?:{"|".join(_VALUE_KEYWORDS)})["']?:\s*+(?:[\[-]\s*+(?!hidden))?["']?(?P<value>[^\n"',\]}}]++)
    | (?!schema|description)(?P<property>[\w-]++)["']?:[ ]*+[\r\n{{] )""",
    re.VERBOSE,
)


def _in_text(text: str) -> Iterator[_Span]:
    """Finds secrets in code, a schema, an address or prose. The spans may overlap."""
    yield from (found.span() for found in _KNOWN_SHAPE.finditer(text))
    for found in _IN_PLACE.finditer(text):
        yield from _in_group("secret", found, str(found.lastgroup))
    # As ASCII, so that lowering the case moves nothing.
    ends = [found.end() for found in _NAME_END.finditer(text.encode("ascii", "replace").lower())]
    for end in ends:
        if name := _NAME_START.search(text, max(end - 100, 0), end):
            yield from _after(name)
    owner = ""
    # In an OpenAPI schema, a default comes some lines after the name of its parameter.
    for found in _SCHEMA_PART.finditer(text) if ends else ():
        owner = found["name"] or found["property"] or owner
        if found["value"]:
            yield from _in_group(owner, found, "value")


def _after(name: re.Match[str]) -> Iterator[_Span]:
    """Finds the secret that the text gives to this name."""
    text, before = name.string, name.string[max(name.start() - 40, 0) : name.start()]
    if literal := _LITERAL.match(text, name.end()):
        is_in_a_list = literal["argument"] and not _BEFORE_AN_ARGUMENT.search(before)
        # In `"Token: " + token + "."`, the quote closes a string.
        if not is_in_a_list and not re.match(r"[\s,)]|\.format|\+.*\+$", literal["value"]):
            yield from _in_group(name[0], literal, "value")
    elif bare := _BARE.match(text, name.end()):
        if before.endswith(("?", "&", "&amp;")):
            is_api_key = name[0] == "key" and len(bare["value"]) >= 8
            yield from _in_group("secret" if is_api_key else name[0], bare, "value")
        elif bare["scheme"] or not _is_prose_or_code(bare):
            yield from _in_group(name[0], bare, "value")


def _is_prose_or_code(bare: re.Match[str]) -> bool:
    """As in `password: never`, `auth: oauth2.Flow` and `login(token=oauth2_token)`."""
    value = bare["value"]
    if not any(map(str.isdigit, value)):
        return len(value) < 20 or "." in value or "_" in value
    is_an_argument = bare[0].startswith("=") and bare.string.startswith((",", ")"), bare.end())
    return len(value) < 6 or ((is_an_argument or "." in value) and bool(_IDENTIFIER.fullmatch(value)))


def _in_group(name: str, found: re.Match[str], group: str) -> Iterator[_Span]:
    offset = found.start(group)
    return ((offset + start, offset + end) for start, end in _in_value(name, found[group]))


_SECRET_NAME = re.compile(
    r"""(?: (?P<password>pass(?:word|wd|phrase)|pwd|secret|(?:db|user|smtp|admin)pass)
    | (?<!page)(?<!next)(?<!sync)(?<!stop)(?<![eb]os)(?<!pad)token | credentials? | authorization | cookie
    | (?:api|access|app|auth|client|license|private|secret|signing|subscription)key
    | (?P<doubtful>key|(?<!o)auth|pass|sig|signature|appid)
    )(?:v?\d{1,4}|value|version|prod|dev|test|old|new)?$""",
    re.VERBOSE,
)
_SCHEME = re.compile(r"\s*+(?:(?:bearer|basic|token)(?:\s++|$))?", re.IGNORECASE)
# A mark, a placeholder, a reference to where the secret is kept, or a word that only describes it.
_STAND_IN = re.compile(
    rf"""{MARK.pattern} | \{{(?:[A-Za-z_][^{{}}]{{0,80}}+|\d?)\}} | %s$ | ^(?: \{{ | <.*>$ | \$[A-Za-z_][\w.]*$ | \W*$
    | https?:// | projects/[^/]+/secrets/ | (?i:none|null|true|false|string|token|password|secret|api_?key)$ )""",
    re.VERBOSE,
)
_IDENTIFIER = re.compile(r"[a-z]{1,19}\d{0,2}(?:[_.][a-z]{1,19}\d{0,2})*", re.IGNORECASE)
_SENTENCE = re.compile(r"[.?!:]$|password|secret|[^\x00-\x7f]", re.IGNORECASE)


def _in_value(name: str, value: str) -> Iterator[_Span]:
    """Finds the value that is given to a name, if it is a secret. `Bearer` and the like stay."""
    if not (named := _SECRET_NAME.search(re.sub(r"[\W_]", "", name[-80:]).lower())):
        return
    secret = value[(start := scheme.end() if (scheme := _SCHEME.match(value)) else 0) :].rstrip()
    if _STAND_IN.search(secret):
        return
    if " " in secret and "cookie" not in named[0] and (not named["password"] or _SENTENCE.search(secret)):
        return
    # Most names that end in `key` are of a sort order or a dictionary.
    if named["doubtful"] and (_IDENTIFIER.fullmatch(secret) or not _is_key_like(secret)):
        return
    yield start, start + len(secret)


def _is_key_like(text: str) -> bool:
    return len(text) >= 20 or (len(text) >= 8 and any(map(str.isdigit, text)))
