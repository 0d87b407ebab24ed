"""Values as the text of a new file, or of a new part of one."""

import json
import re
from io import StringIO
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from ces_mcp.models.base import Json
from ces_mcp.sources.folder.documents import Unquoted, typed

# Some reader of YAML 1.1 or 1.2 takes each of these for a number, a date, a boolean, null or an operator.
_AMBIGUOUS = re.compile(
    r"|[-+.]*[0-9][-+.:_0-9a-fotxz ]*|[-+]?\.(inf|nan|[._]*)|y|n|yes|no|on|off|true|false|null|~|=|<<",
    re.IGNORECASE,
)
_SAFE_IN_BRACKETS = re.compile(r"[\w$][\w $.@/-]*")


class Indents(NamedTuple):
    """How far a key, and a list's dash, stand to the right of the key above them."""

    key: int = 2
    dash: int = 2


class _Untyped(VersionedResolver):
    """Takes every scalar for text, so that `_node` alone decides what needs quotes."""

    @property
    def versioned_resolver(self) -> Any:
        return {"": [("tag:yaml.org,2002:null", re.compile("^$"))]}


def render(body: Json, *, as_json: bool) -> str:
    if as_json:
        return json.dumps(body, indent=2, ensure_ascii=False) + "\n"
    return block_yaml(body, Indents())


def block_yaml(collection: Any, indents: Indents, *, quotes: bool = False) -> str:
    """With `quotes`, each text has them, and stands on one line."""
    yaml, stream = YAML(), StringIO()
    yaml.Resolver = _Untyped
    # A folded line would move whenever a word before it changed.
    yaml.width = 2**30
    yaml.indent(mapping=indents.key, sequence=indents.dash + 2, offset=indents.dash)
    yaml.dump(_node(collection, quotes), stream)
    return stream.getvalue()


def flow_yaml(value: Any, *, quotes: bool = False) -> str:
    """Returns the value on one line, to stand within brackets or braces."""
    if isinstance(value, dict):
        pairs = (f"{flow_yaml(k, quotes=quotes)}: {flow_yaml(v, quotes=quotes)}" for k, v in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(flow_yaml(item, quotes=quotes) for item in value)}]"
    is_safe = isinstance(value, str) and _SAFE_IN_BRACKETS.fullmatch(value)
    return block_yaml([value], Indents(dash=0), quotes=quotes or not is_safe)[2:-1]


def _node(value: Any, quotes: bool) -> Any:
    """Returns the value as the library must be given it, with a number or a boolean as its spelling."""
    if isinstance(value, dict):
        return CommentedMap((_text(key, is_key=True), _node(item, quotes)) for key, item in value.items())
    if isinstance(value, list):
        return CommentedSeq(_node(item, quotes) for item in value)
    if isinstance(value, Unquoted) and not isinstance(typed(value), str):
        # It comes from the file, where its field decides whether it is text.
        return str(value) or "null"
    if isinstance(value, str):
        return DoubleQuotedScalarString(value) if quotes else _text(str(value))
    # YAML 1.1 wants a point in every float.
    return re.sub(r"^(-?[0-9]+)e", r"\1.0e", json.dumps(value))


def _text(text: str, *, is_key: bool = False) -> Any:
    lines = text.removesuffix("\n").split("\n")
    if "\n" in text and not is_key and lines[0][:1].strip() and lines[-1] and all(map(_is_bare, lines)):
        return LiteralScalarString(text)
    return text if _is_bare(text) and not _AMBIGUOUS.fullmatch(text) else DoubleQuotedScalarString(text)


def _is_bare(line: str) -> bool:
    """Editors trim the ends of lines, and hide what cannot be printed."""
    return line.isprintable() and not line.endswith(" ")
