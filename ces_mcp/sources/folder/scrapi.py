"""cxas-scrapi's short form of a golden, turned into the export's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from ces_mcp import names
from ces_mcp.domain.definitions.naming import tool_label
from ces_mcp.errors import did_you_mean
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.definitions import EXPECTATIONS, Definition, problem_in, stand_in_id
from ces_mcp.sources.folder.documents import (
    QUOTE_COLONS,
    Document,
    UnreadableDocumentError,
    is_comment,
    is_null,
    shown,
)
from ces_mcp.sources.folder.problems import FileProblem, FileSeverity

TRANSFER = "transfer_to_agent"
SILENT = "# silent"

_FILE_KEYS = ("conversations", "common_session_parameters", "common_expectations")
_GOLDEN_KEYS = ("tags", "session_parameters", "expectations", "turns")
_TURN_KEYS = ("user", "dtmf", "variables", "agent", "tool_calls")
_CALL_KEYS = ("action", "args", "output", "agent")
_VARIABLE_KEYS = ("name", "value")
_OTHER_INPUTS = {
    "event": "Write an event as user: <event>NAME</event>.",
    **dict.fromkeys(("text", "input"), "Write what is said as user, and keys that are pressed as dtmf."),
    **dict.fromkeys(("image", "audio", "blob"), "Only the export's layout has it, under userInput."),
}
_REMARKS = ("description", "note", "notes", "comment", "comments", "title", "name", "id", "turn")
_PART_OF_A_TEST = re.compile(
    r"expect|assert|check|criteri|rubric|param|variable|^(user|dtmf|event|agent|tool_?calls|turns|steps)$",
    re.I,
)

Placed = tuple[Json, dict[FieldPath, FieldPath]]
"""A step, and where its parts stand in the file."""


class Reader:
    def __init__(self, document: Document) -> None:
        self.problems: list[FileProblem] = []
        self._document = document

    def definitions(self) -> Iterator[Definition]:
        top = self._document.value
        if "conversations" not in top:
            self._has_keys(top, (), ("displayName", "name", "variables", *_GOLDEN_KEYS))
            shared = self._variables(top, (), "variables")
            yield from self._golden(top, (), "displayName" if "displayName" in top else "name", shared, [])
            return
        self._has_keys(top, (), _FILE_KEYS)
        shared = self._variables(top, (), "common_session_parameters")
        sentences = self._items(top, (), "common_expectations")
        for path, conversation in self._items(top, (), "conversations"):
            if self._has_keys(conversation, path, ("conversation", *_GOLDEN_KEYS)):
                yield from self._golden(conversation, path, "conversation", shared, sentences)

    def _golden(
        self, given: Json, path: FieldPath, name_key: str, shared: Json, common: list[tuple[FieldPath, Any]]
    ) -> Iterator[Definition]:
        places: dict[FieldPath, FieldPath] = {
            (): path,
            ("golden",): path,
            ("displayName",): (*path, name_key),
        }
        variables = shared | self._variables(given, path, "session_parameters")
        turns: list[Json] = []
        for where, turn in self._items(given, path, "turns"):
            if self._has_keys(turn, where, _TURN_KEYS):
                if turns and _has_no_input(turn):
                    advice = "If it goes on with the turn above, remove its dash."
                    self._note(
                        where, f"this turn has no user. {advice} For a welcome event, write user: null."
                    )
                steps = list(self._steps(turn, where, {} if turns else variables))
                places["golden", "turns", len(turns)] = where
                for position, (_, parts) in enumerate(steps):
                    step = ("golden", "turns", len(turns), "steps", position)
                    places |= {(*step, *part): place for part, place in parts.items()}
                turns.append({"steps": [step for step, _ in steps]})
        expectations: list[Any] = []
        for where, item in common + self._items(given, path, "expectations"):
            if isinstance(item, dict) and any(" " in key for key in item):
                self._note(where, f"expected a sentence. {QUOTE_COLONS}")
                continue
            places["golden", EXPECTATIONS, len(expectations)] = where
            is_sentence = isinstance(item, str) and not names.EXPECTATION.matches(item)
            expectations.append({"prompt": item} if is_sentence else item)
        export = {
            "displayName": given.get(name_key),
            "tags": self._tags(given, path),
            "golden": {"turns": turns, EXPECTATIONS: expectations},
        }
        yield from Definition(names.EVALUATION, self._document, "scrapi", places).read(export)

    def _tags(self, given: Json, path: FieldPath) -> list[Any]:
        if isinstance(text := given.get("tags"), str) and not is_null(text):
            tags = [tag.strip() for tag in text.split(",") if tag.strip()]
        else:
            tags = [tag for _, tag in self._items(given, path, "tags")]
        stem = PurePosixPath(self._document.file).stem
        return tags if stem in tags else [*tags, stem]

    def _steps(self, turn: Json, path: FieldPath, session: Json) -> Iterator[Placed]:
        if variables := session | self._variables(turn, path, "variables"):
            yield {"userInput": {"variables": variables}}, {("userInput",): path}
        places: dict[FieldPath, FieldPath] = {
            ("userInput", "text"): (*path, "user"),
            ("userInput", "dtmf"): (*path, "dtmf"),
        }
        yield {"userInput": self._input(turn, path)}, places
        agent = turn.get("agent")
        for reply in agent if isinstance(agent, list) else [agent]:
            if not is_null(reply) and reply != "" and SILENT not in str(reply):
                expected = {"agentResponse": {"role": "agent", "chunks": [{"text": reply}]}}
                text = ("expectation", "agentResponse", "chunks", 0, "text")
                yield {"expectation": expected}, {text: (*path, "agent")}
        for where, call in self._items(turn, path, "tool_calls"):
            if self._has_keys(call, where, _CALL_KEYS):
                yield from self._call(call, where)

    def _input(self, turn: Json, path: FieldPath) -> Json:
        has_text = not is_null(turn.get("user"))
        if "dtmf" not in turn:
            return {"text": turn["user"]} if has_text else {"event": {"event": "welcome"}}
        if has_text:
            self._note((*path, "dtmf"), "give only one of user and dtmf.")
        elif is_null(turn["dtmf"]) or not turn["dtmf"]:
            self._note((*path, "dtmf"), 'expected the keys that are pressed, in quotes, such as "12#".')
        return {"dtmf": turn["dtmf"]}

    def _call(self, call: Json, path: FieldPath) -> Iterator[Placed]:
        action, args, output = call.get("action"), call.get("args"), call.get("output")
        if is_null(action):
            self._note((*path, "action"), "required.")
            return
        is_in_args = isinstance(args, dict) and not is_null(args.get("agent"))
        holder, where = (call["args"], (*path, "args")) if is_in_args else (call, path)
        target = holder.get("agent") if action == TRANSFER else None
        if not is_null(call.get("agent")) and call["agent"] not in ("", target):
            advice = "If it is a reply, indent it as far as tool_calls. If it is an argument, put it in args."
            self._note((*path, "agent"), f"not a transfer's target, so it would be left out. {advice}")
        if not is_null(target):
            transfer = {"agentTransfer": {"targetAgent": target}}
            yield (
                {"expectation": transfer},
                {("expectation", "agentTransfer", "targetAgent"): (*where, "agent")},
            )
            return
        use = {"tool": action}
        if not is_null(output):
            use["id"] = f"adk-{stand_in_id(str(path))}"
        yield _use("toolCall", use | {"args": args}, {"tool": "action", "args": "args"}, path)
        if not is_null(output):
            yield _use(
                "toolResponse", use | {"response": output}, {"tool": "action", "response": "output"}, path
            )

    def _variables(self, holder: Json, path: FieldPath, key: str) -> Json:
        """Variables come as a mapping, a list of {name, value} or of names, or either as JSON text."""
        given = holder.get(key)
        if isinstance(given, str) and not is_null(given):
            with suppress(UnreadableDocumentError):
                given = Document.parse(".json", given.encode(errors="replace")).value
        if isinstance(given, dict):
            return given
        found: Json = {}
        for position, item in enumerate(given if isinstance(given, list) else ()):
            if isinstance(item, dict) and "name" in item:
                self._has_keys(item, (*path, key, position), _VARIABLE_KEYS)
                found[str(item["name"])] = item.get("value")
            elif isinstance(item, dict):
                found |= item
            else:
                found[str(item)] = None
        if not (isinstance(given, list) or is_null(given)):
            self._note((*path, key), "expected variables: an object, or a list of names and values.")
        return found

    def _items(self, holder: Json, path: FieldPath, key: str) -> list[tuple[FieldPath, Any]]:
        if isinstance(items := holder.get(key), list):
            return [((*path, key, position), item) for position, item in enumerate(items)]
        if not is_null(items):
            self._note((*path, key), "expected a list.")
        return []

    def _has_keys(self, value: Any, path: FieldPath, known: tuple[str, ...]) -> bool:
        """cxas-scrapi ignores a key that it does not know, so one is an error only if the test would change."""
        if not isinstance(value, dict):
            self._note(path, f"expected an object with {', '.join(known)}.")
            return False
        for key in value:
            if key not in known and not is_comment(key):
                if known is _TURN_KEYS and key in _OTHER_INPUTS:
                    self._note((*path, key), f"unknown field. {_OTHER_INPUTS[key]}")
                elif nearest := did_you_mean(key, [each for each in known if each not in value]):
                    self._note((*path, key), f"unknown field.{nearest}")
                elif _may_matter(key, value, known):
                    advice = f"Valid: {', '.join(known)}. If it is only a remark, write _{shown(key[:60])}."
                    self._note((*path, key), f"unknown field, which would be left out of the test. {advice}")
                else:
                    self._note((*path, key), f"unknown field, ignored. Valid: {', '.join(known)}.", "warning")
        return True

    def _note(self, path: FieldPath, message: str, severity: FileSeverity = "error") -> None:
        self.problems.append(problem_in(self._document, path, message, severity))


def _has_no_input(turn: Json) -> bool:
    """A `user:` with nothing after it counts as none, unlike `user: null`."""
    keys = (key for key, value in turn.items() if not (key == "user" and value == "" and is_null(value)))
    return all(key in ("variables", "agent", "tool_calls", *_REMARKS) or is_comment(key) for key in keys)


def _may_matter(key: str, holder: Json, known: tuple[str, ...]) -> bool:
    """Teams add their own keys to a file or a conversation. Below those, all but a remark is part of the test."""
    if key in _REMARKS:
        return False
    if known is _TURN_KEYS and is_null(holder.get("user")):
        return True
    is_within_a_turn = known in (_TURN_KEYS, _CALL_KEYS, _VARIABLE_KEYS)
    return holder[key] not in ([], {}) and (is_within_a_turn or bool(_PART_OF_A_TEST.search(key)))


def _use(field: str, use: Json, keys: dict[str, str], path: FieldPath) -> Placed:
    return {"expectation": {field: use}}, {
        ("expectation", field, ours): (*path, theirs) for ours, theirs in keys.items()
    }


def expectations_of(steps: list[Json], like: Json) -> Json:
    """Returns a turn's `agent` and `tool_calls`. A transfer names its agent where the turn `like` does."""
    in_args = not any("agent" in call for call in like.get("tool_calls") or () if isinstance(call, dict))
    expected = [step["expectation"] for step in steps if "expectation" in step]
    outputs = {use["id"]: use.get("response") for each in expected if (use := each.get("toolResponse"))}
    replies, calls = [], []
    for each in expected:
        if message := each.get("agentResponse"):
            replies.append(message["chunks"][0]["text"])
        elif transfer := each.get("agentTransfer"):
            target = {"agent": transfer["targetAgent"]}
            calls.append({"action": TRANSFER} | ({"args": target} if in_args else target))
        elif call := each.get("toolCall"):
            short = {
                "action": tool_label(call),
                "args": call.get("args"),
                "output": outputs.get(call.get("id")),
            }
            calls.append({key: value for key, value in short.items() if value is not None})
    turn = {"agent": replies[0] if len(replies) == 1 else replies, "tool_calls": calls}
    return {key: value for key, value in turn.items() if value}
