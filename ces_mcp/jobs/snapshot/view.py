"""A snapshot goes to its file, so the terminal is only told of it."""

from ces_mcp.jobs.snapshot.recording import SavedSnapshot
from ces_mcp.render.streams import say, warn
from ces_mcp.wording import counted


def snapshot(saved: SavedSnapshot) -> None:
    warn(dict.fromkeys([*saved.notices, *saved.lacking]))
    say(f"Wrote {saved.path}: {counted(saved.results, 'result')}{'' if saved.complete else ', incomplete'}.")
