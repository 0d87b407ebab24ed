"""cxas-scrapi's short form of a golden, turned into the export's."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ces_mcp import names
from ces_mcp.domain.definitions.naming import tool_label
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath
from ces_mcp.sources.folder.definitions import EXPECTATIONS, Definition, stand_in_id
from ces_mcp.sources.folder.documents import is_comment, is_null
from ces_mcp.sources.folder.short_form import REMARKS, Item, Keys, ShortForm, values_of

TRANSFER = "transfer_to_agent"
SILENT = "# silent"

_FILE = Keys(("conversations", "common_session_parameters", "common_expectations"))
_OF_A_GOLDEN = ("tags", "session_parameters", "expectations", "turns")
_CONVERSATION = Keys(("conversation", *_OF_A_GOLDEN))
LONE_GOLDEN = Keys(("displayName", "name", "variables", *_OF_A_GOLDEN))
TURN = Keys(
    ("user", "dtmf", "variables", "agent", "tool_calls"),
    is_closed=True,
    advice={
        "event": "Write an event as user: <event>NAME</event>.",
        **dict.fromkeys(("text", "input"), "Write what is said as user, and keys that are pressed as dtmf."),
        **dict.fromkeys(("image", "audio", "blob"), "Only the export's layout has it, under userInput."),
    },
)
_CALL = Keys(("action", "args", "output", "agent"), is_closed=True)

Placed = tuple[Json, dict[FieldPath, FieldPath]]
"""A step, and where its parts stand in the file."""


class GoldenReader(ShortForm):
    def definitions(self) -> Iterator[Definition]:
        top = self._document.value
        if "conversations" not in top:
            self._has_keys(top, (), LONE_GOLDEN)
            shared = self._variables(top, (), "variables")
            yield from self._golden(top, (), "displayName" if "displayName" in top else "name", shared, [])
            return
        self._has_keys(top, (), _FILE)
        shared = self._variables(top, (), "common_session_parameters")
        sentences = self._items(top, (), "common_expectations")
        for path, conversation in self._items(top, (), "conversations"):
            if self._has_keys(conversation, path, _CONVERSATION):
                yield from self._golden(conversation, path, "conversation", shared, sentences)

    def _golden(
        self, given: Json, path: FieldPath, name_key: str, shared: dict[str, Item], common: list[Item]
    ) -> Iterator[Definition]:
        places: dict[FieldPath, FieldPath] = {
            (): path,
            ("golden",): path,
            ("displayName",): (*path, name_key),
        }
        variables = shared | self._variables(given, path, "session_parameters")
        turns: list[Json] = []
        for where, turn in self._items(given, path, "turns"):
            if self._has_keys(turn, where, TURN):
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
        expectations = self._custom_expectations(common + self._items(given, path, "expectations"))
        places |= {
            ("golden", EXPECTATIONS, position): each.path for position, each in enumerate(expectations)
        }
        tags, stem = self._tags(given, path), PurePosixPath(self._document.file).stem
        export = {
            "displayName": given.get(name_key),
            "tags": tags if stem in tags else [*tags, stem],
            "golden": {"turns": turns, EXPECTATIONS: [each.value for each in expectations]},
        }
        yield from Definition(names.EVALUATION, self._document, "scrapi", places).read(export)

    def _steps(self, turn: Json, path: FieldPath, session: dict[str, Item]) -> Iterator[Placed]:
        if variables := session | self._variables(turn, path, "variables"):
            each_place: dict[FieldPath, FieldPath] = {
                ("userInput", "variables", name): each.path for name, each in variables.items()
            }
            yield {"userInput": {"variables": values_of(variables)}}, {("userInput",): path, **each_place}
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
            if self._has_keys(call, where, _CALL):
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

    def _may_matter(self, key: str, holder: Json, keys: Keys) -> bool:
        """In a turn with no `user`, any key may be meant as its input."""
        return (keys is TURN and is_null(holder.get("user"))) or super()._may_matter(key, holder, keys)


def _has_no_input(turn: Json) -> bool:
    """A `user:` with nothing after it counts as none, unlike `user: null`."""
    keys = (key for key, value in turn.items() if not (key == "user" and value == "" and is_null(value)))
    return all(key in ("variables", "agent", "tool_calls", *REMARKS) or is_comment(key) for key in keys)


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
