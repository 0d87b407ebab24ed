"""The manual's commands, run where they need no Google account, and its links."""

import re
import shlex
from pathlib import Path

import click
import pytest

from ces_mcp.cli import cli
from tests.support.clients import run_cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    """(arguments, the exit code that its comment promises)"""
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("ces-mcp "):
                promised = re.search(r"# exits (\d)", line)
                yield (
                    shlex.split(line.removesuffix("&"), comments=True)[1:],
                    int(promised[1]) if promised else 0,
                )


def parse(arguments):
    command, context = cli, click.Context(cli)
    # A group, such as `conversations`, may be a command itself.
    while isinstance(command, click.Group) and arguments and not arguments[0].startswith("-"):
        command, arguments = command.get_command(context, arguments[0]), arguments[1:]
    command.make_context(command.name, list(arguments), parent=context)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_commands_exist_and_those_on_sample_data_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(
        r"^cat > (\S+) <<'EOF'\n(.*?)^EOF$", "".join(blocks(page, "sh")), re.S | re.M
    ):
        Path(name).write_text(text, encoding="utf-8")
    for arguments, exit_code in commands(page):
        parse(arguments)
        if arguments[0] != "serve" and (
            "--demo" in arguments or "run.zip" in arguments or arguments[0] in ("goldens", "config")
        ):
            result = run_cli(*arguments)
            assert result.exit_code == exit_code, (arguments, result.output)


def test_the_output_shown_is_the_output_given():
    shown = [
        block for page in PAGES for block in blocks(page, "console") if "--demo" in block.splitlines()[0]
    ]
    assert shown
    for block in shown:
        command, _, expected = block.partition("\n")
        printed = "".join(
            f"{line.rstrip()}\n" for line in run_cli(*shlex.split(command)[2:]).stdout.splitlines()
        )
        # A line of three dots stands for lines that are left out.
        start, *later = expected.split("...\n")
        assert printed[: len(start)] == start
        assert all(f"\n{excerpt}" in printed for excerpt in later)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_the_manual_stays_short_enough_to_finish():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) < 20_000
