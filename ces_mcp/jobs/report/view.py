"""A report goes to its file, so the terminal is only told of it."""

from ces_mcp.jobs.report.job import Written
from ces_mcp.render.streams import say, warn


def report(written: Written) -> None:
    warn(written.notices)
    say(f"Wrote {written.path}")


search_report = report
