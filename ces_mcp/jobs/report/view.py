"""Says where the report went, or prints it."""

from ces_mcp.jobs.report.job import Written
from ces_mcp.render.streams import print_data, say, warn


def report(written: Written) -> None:
    warn(written.notices)
    if written.html:
        print_data(written.html)
    else:
        say(f"Wrote {written.path}")


search_report = report
