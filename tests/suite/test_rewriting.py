import json
import re
from itertools import count
from random import Random
from textwrap import dedent

import pytest
import yaml

from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.accept import job
from ces_mcp.jobs.suite.writing.rewriting import Patch, UneditableError, edited, has_comments
from ces_mcp.sources.folder.documents import Document, typed
from tests.support.clients import connect
from tests.support.suites import session_for, write


def parsed(text, file="a.yaml"):
    return Document.parse(file, text.encode())


def changed(text, new, file="a.yaml"):
    """Gives the file's `args` that value."""
    document = parsed(text, file)
    return edited(document, [Patch((), {"args": typed(document.value["args"])}, {"args": new})])


BRACES = """\
args: {  # of the call
  size: M,   # as the warehouse spells it
  # Never more.
  counts: [1,  # one
           2]
}  # end
"""


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        (
            BRACES,
            {"size": "L, tall", "counts": [1, 3]},
            BRACES.replace("M,", '"L, tall",').replace("2]", "3]"),
        ),
        (BRACES, {"counts": [1, 2]}, BRACES.replace("size: M,   ", "")),
        (
            BRACES,
            {"size": "M", "counts": [1, 2], "z": {"a": "no"}},
            BRACES.replace("2]", '2],\n  z: {a: "no"}'),
        ),
        (
            BRACES,
            {"size": "M"},
            "args: {  # of the call\n  size: M   # as the warehouse spells it\n  # Never more.\n  # one\n}  # end\n",
        ),
        ("args: [a,   b, c]", ["b", "d", "c", "e"], "args: [b, d, c, e]"),
        ("args: [[]]", [{"a": 1}, None], "args: [{a: 1}, null]"),
        ("args:\n- {  # why\n  }", [{"a": 1}], "args:\n# why\n- a: 1"),
        ("args: { a: 1, b: 2 }", {"a": 1}, "args: { a: 1 }"),
        ('args: {"a": "x"}', {"a": "y", "b": "z"}, 'args: {"a": "y", "b": "z"}'),
        ("args:\n  a: 1  # why\n  b: 2\n", {"b": 2}, "args:\n  # why\n  b: 2\n"),
        ("args:\n- a: 1  # why\n  b: 2\n", [{"b": 2}], "args:\n# why\n- b: 2\n"),
        ("args:\n  a: x  # why\n", {"a": "1\n2"}, "args:\n  a: |-  # why\n    1\n    2\n"),
        ("args:\n  a: x\n      # why\n", {"a": "1\n2"}, 'args:\n  a: "1\\n2"\n      # why\n'),
        ("args:\n  a: >  # why\n    x\n\nb: 1", {"a": "y"}, 'args:\n  # why\n  a: "y"\n\nb: 1'),
        ("args:\n  a: 5 #why\n", {"a": "five"}, 'args:\n  a: "five" #why\n'),
        (
            "x: &x {a: 1.50, b: 2}\nargs: *x",
            {"a": 1.5, "b": 3},
            "x: &x {a: 1.50, b: 2}\nargs:\n  a: 1.50\n  b: 3",
        ),
        (
            "x: &x {a: 1}\nargs:\n  <<: *x\n  b: 2",
            {"a": 3, "b": 2},
            "x: &x {a: 1}\nargs:\n  a: 3\n  <<: *x\n  b: 2",
        ),
    ],
)
def test_only_what_changes_is_touched(before, new, after):
    assert changed(before, new) == after


def test_json_keeps_its_layout():
    before = '{\n\t"z": "\\ud83d\\ude42", "args": {\n\t\t"a": [1,  2],\n\t\t"b": 1.50\n\t}\n}'
    after = before.replace("2],", "3],").replace("1.50", '1.50,\n\t\t"c": [\n\t\t\t"\\u00e9"\n\t\t]')
    assert changed(before, {"a": [1, 3], "b": 1.5, "c": ["é"]}, "a.json") == after


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("a.yaml", "args: &x {a: 1, b: 2}\nother: *x", "alias or merge"),
        ("a.yaml", "x: &x {a: 1}\nargs: {<<: *x, b: 2}", "alias or merge"),
        ("a.json", '{"args"\n: {"a": 1}}', "laid out"),
    ],
)
def test_a_refusal_gives_its_reason(file, text, reason):
    with pytest.raises(UneditableError, match=reason):
        changed(text, {"b": 2}, file)


@pytest.mark.parametrize(
    ("file", "text", "has"),
    [
        ("a.yaml", "a: 1  # why", True),
        ("a.yaml", "# why\n---\na: 1", True),
        ("a.yaml", "a: |  # why\n  b", True),
        ("a.yaml", "a: [1,  # why\n  2]", True),
        ("a.json", '{"golden": {"_comment": "why"}}', True),
        ("a.yaml", "a: 'b # c'\nd: e#f\ng: |\n  # h", False),
        ("a.json", '{"a": " # b", "args": {"_id": 1}}', False),
    ],
)
def test_has_comments(file, text, has):
    assert has_comments(parsed(text, file)) is has


SCALARS = [1, 2.5, True, None, "M", "two words", "a, b", "no. #1", "no", "", "é🙂", "a\nb", "a\n", "- a: b"]


class Author:
    """Makes values, edits them, and writes them in every mix of layouts with numbered comments."""

    def __init__(self, seed):
        self.random, self.numbers = Random(seed), count()

    def value(self, depth):
        kind, size = self.random.random(), range(self.random.randrange(4))
        if depth and kind < 0.4:
            return {f"k{next(self.numbers)}": self.value(depth - 1) for _ in size}
        return [self.value(depth - 1) for _ in size] if depth and kind < 0.7 else self.random.choice(SCALARS)

    def edit(self, value):
        if not isinstance(value, dict | list) or self.random.random() < 0.1:
            return self.value(2) if self.random.random() < 0.4 else value
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        pairs = [(key, self.edit(item)) for key, item in pairs if self.random.random() < 0.8]
        while self.random.random() < 0.3:
            pairs.insert(self.random.randint(0, len(pairs)), (f"k{next(self.numbers)}", self.value(2)))
        return dict(pairs) if isinstance(value, dict) else [item for _, item in pairs]

    def new_line(self, margin):
        text = self.random.choice(["\n", "\n", "\n\n", "  # c{}\n", f"\n{margin}# c{{}}\n"])
        return text.format(next(self.numbers)) + margin

    def flow(self, value, margin):
        if not isinstance(value, dict | list):
            return value if value in ("M", "two words") else json.dumps(value, ensure_ascii=False)

        def gap():
            return self.random.choice([" ", self.new_line(margin)])

        keys = [f"{key}: " for key in value] if isinstance(value, dict) else [""] * len(value)
        items = value.values() if isinstance(value, dict) else value
        inner = ",".join(gap() + key + self.flow(item, margin) for key, item in zip(keys, items, strict=True))
        inner += self.random.choice(["", ","] if value else [""]) + gap()
        return f"{{{inner}}}" if isinstance(value, dict) else f"[{inner}]"

    def block(self, value, margin):
        """The text that follows a colon or a dash in that column."""
        inner = margin + "  "
        if not (isinstance(value, dict | list) and value) or self.random.random() < 0.3:
            return "" if value is None else f" {self.flow(value, inner)}"
        leads = [f"{key}:" for key in value] if isinstance(value, dict) else ["-"] * len(value)
        text = ""
        for lead, item in zip(leads, value.values() if isinstance(value, dict) else value, strict=True):
            rest = self.block(item, inner)
            if lead == "-" and self.random.random() < 0.7:
                rest = re.sub(r"\A\n +(?=[k-])", " ", rest)
            text += self.new_line(inner) + lead + rest
        return text


@pytest.mark.parametrize("form", ["yaml", "windows", "json"])
def test_any_edit_reads_back_and_keeps_every_comment_and_every_other_line(form):
    for seed in range(150):
        author = Author(seed)
        old = {
            "first": author.value(2),
            "args": {"a": author.value(4), "b": author.value(3)},
            "z": author.value(2),
        }
        new = old | {"args": author.edit(old["args"])}
        if form == "json":
            before = json.dumps(old, indent=author.random.choice([1, 4, "\t"]))
        else:
            before = "\n".join(f"{key}:{author.block(value, '')}" for key, value in old.items()) + "\n"
            before = before.replace("\n", "\r\n") if form == "windows" else before
        load = json.loads if form == "json" else yaml.safe_load
        assert load(before) == old
        after = changed(before, new["args"], "a.json" if form == "json" else "a.yaml")
        assert after is not None, seed
        assert json.dumps(load(after), sort_keys=True) == json.dumps(new, sort_keys=True), seed
        assert sorted(re.findall(r"# c\d+", after)) == sorted(re.findall(r"# c\d+", before)), seed
        start, end = (re.search(rf'^\s*"?{key}"?:', before, re.M).start() for key in ("args", "z"))
        assert after.startswith(before[:start]), seed
        assert after.endswith(before[end:]), seed
        assert form != "windows" or "\n" not in after.replace("\r\n", ""), seed


async def accept_into(emulator, folder, text):
    write(folder, {"a.yaml": text})
    async with connect(emulator) as tools:
        await tools.call("push_suite", path="suite")
        started = await tools.call("run_evaluation", evaluations=["A"], appVersion="v2")
        await tools.call("wait_for_evaluation_run", name=started["name"])
    async with session_for(emulator) as session:
        await job.accept(session, "A", folder=folder)


async def test_accept_changes_one_value_within_braces(emulator, folder):
    text = dedent("""\
        name: A
        turns:
        - user: Do you have the trail jacket in medium?
          tool_calls:
          - {  # The stock is live.
              action: check_stock,
              args: {
                # As the warehouse spells it.
                size: M,  # not L
              },
            }
        """)
    await accept_into(emulator, folder, text)
    assert (folder / "a.yaml").read_text() == text.replace("size: M", "size: medium")


async def test_accept_does_not_remove_a_comment_key_with_its_call(emulator, folder):
    text = "name: A\nturns:\n- user: Hello\n  tool_calls:\n  - {action: cancel_order, _comment: Ask Jo}\n"
    with pytest.raises(ArgumentError, match="would lose a comment with this edit: '_comment: Ask Jo'"):
        await accept_into(emulator, folder, text)
    assert (folder / "a.yaml").read_text() == text
