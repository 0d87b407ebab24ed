"""The report: one file that asks the network for nothing, and can be read with scripts off."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from ces_mcp import names
from ces_mcp.analysis.decision import HEADLINES, Decision
from ces_mcp.analysis.results.explanation import TranscriptLine
from ces_mcp.analysis.results.findings import detail
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.jobs.report_page.marks import marked, steps_of
from ces_mcp.jobs.report_page.outline import Outline, RunContent
from ces_mcp.jobs.report_page.queries import MEANINGS, MOST_MOVES, SearchOutline
from ces_mcp.jobs.report_page.rows import Row, address, cause_choices, kind_choices
from ces_mcp.jobs.report_page.timings import timing_rows
from ces_mcp.jobs.search.metrics import CUTOFFS
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.models.times import instant
from ces_mcp.render import asset
from ces_mcp.version import __version__
from ces_mcp.wording import as_text, clip, counted, percent, points, printable, some, titled

if TYPE_CHECKING:
    from jinja2 import Environment

MAX_BYTES = 4_800_000
_PACKAGE = "ces_mcp.jobs.report_page"


class Detail(NamedTuple):
    """How much of one evaluation is shown."""

    chars: int
    findings: int | None = None
    every_turn: bool = False
    waterfall: bool = False


DETAILS = (
    Detail(4000, every_turn=True, waterfall=True),
    Detail(400, every_turn=True),
    Detail(300, findings=3),
    Detail(100, findings=1),
    Detail(0, findings=0),
)


def page(content: RunContent | SearchEvidence, decision: Decision | None, warnings: Sequence[str]) -> str:
    common: dict[str, Any] = {
        "decision": decision,
        "content": content,
        "warnings": _warnings(content, warnings),
    }
    if isinstance(content, SearchEvidence):
        facts = {"cutoffs": CUTOFFS, "meanings": MEANINGS, "most_moves": MOST_MOVES}
        return _page("search.html", **common, **facts, outline=SearchOutline(content))
    outline = Outline(content)
    rows = list(outline.rows.values())
    common |= {"outline": outline, "kinds": kind_choices(rows), "causes": list(cause_choices(rows))}
    macros: Any = _environment().get_template("evaluation.html").make_module({"outline": outline})

    def with_bodies(bodies: list[Markup]) -> str:
        return _page("run.html", **common, bodies=bodies)

    room = MAX_BYTES - len(with_bodies([Markup()] * len(rows)).encode())
    return with_bodies(_fitted(rows, macros.body, room))


def _warnings(content: RunContent | SearchEvidence, given: Sequence[str]) -> list[str]:
    """Adds what the analyses lacked, unless a warning already says it."""
    if isinstance(content, SearchEvidence):
        return list(given)
    diagnosis = content.diagnosis
    own = [*diagnosis.warnings, *diagnosis.lacking] if diagnosis else content.results.lacking
    return [*given, *(line for line in own if not any(line in warning for warning in given))]


def _fitted(rows: list[Row], render: Callable[[Row, Detail], Markup], room: int) -> list[Markup]:
    """What needs a look has the first claim on the room. Plain passes share what it leaves."""
    passes, others = ([row for row in rows if row.is_plain_pass is wanted] for wanted in (True, False))
    reserved = sum(len(render(row, DETAILS[-2]).encode()) for row in passes)
    bodies = _shared_out(others, render, room - reserved)
    bodies |= _shared_out(passes, render, room - sum(len(body.encode()) for body in bodies.values()))
    return [bodies[row.id] for row in rows]


def _shared_out(rows: list[Row], render: Callable[[Row, Detail], Markup], room: int) -> dict[str, Markup]:
    """Each row in as much detail as its share of the room allows. The short ones leave more to the long."""
    bodies = {row.id: render(row, DETAILS[0]) for row in rows}
    for done, row in enumerate(sorted(rows, key=lambda row: len(bodies[row.id].encode()))):
        for less in DETAILS[1:]:
            if len(bodies[row.id].encode()) > room / (len(rows) - done):
                bodies[row.id] = render(row, less)
        room -= len(bodies[row.id].encode())
    return bodies


def _page(template: str, **values: Any) -> str:
    script = asset("report.js", _PACKAGE)
    return (
        _environment()
        .get_template(template)
        .render(
            style=Markup(asset("shared.css") + asset("report.css", _PACKAGE)),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            **values,
        )
    )


def _shown(value: Any) -> Any:
    """Every value passes here before it is escaped."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _when(timestamp: str, pattern: str = "%Y-%m-%d %H:%M %Z") -> str:
    return moment.strftime(pattern) if (moment := instant(timestamp)) else ""


@cache
def _environment() -> "Environment":
    # A server loads every job, and needs no Jinja2.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(_PACKAGE, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        headlines=HEADLINES,
        line_of=TranscriptLine.of,
        marked=marked,
        steps_of=steps_of,
        timing_rows=timing_rows,
        version=__version__,
    )
    environment.filters.update(
        edit_address=partial(address, "changelogs"),
        evaluation_address=partial(address, "evaluations"),
        history_address=partial(address, "history"),
        tag_address=partial(address, "tags"),
        result_address=lambda name: address(
            "evaluations", evaluation_id_of(name), "results", names.id_of(name)
        ),
        turn_address=lambda slow: address("slow-turns", evaluation_id_of(slow.result), slow.turn),
        in_app=names.in_app,
        as_text=as_text,
        clip=clip,
        counted=counted,
        detail=detail,
        id=names.id_of,
        percent=percent,
        points=points,
        some=some,
        when=_when,
        words=titled,
        seconds=lambda value: f"{value * 1000:.0f} ms" if abs(value) < 1 else f"{value:.2f} s",
        share=lambda part, whole: f"{100 * part / whole if whole else 0:.1f}%",
    )
    return environment
