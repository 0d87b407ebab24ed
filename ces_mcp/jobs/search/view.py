"""Search apps, evaluations and answers, for the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp import names
from ces_mcp.jobs.search.answers import AnswerExplanation, Claim
from ces_mcp.jobs.search.apps import SearchAppList
from ces_mcp.jobs.search.claims import DescribedReference
from ces_mcp.jobs.search.comparison import ComparedEvaluation, MetricChange, QueryChange, SearchComparison
from ces_mcp.jobs.search.metrics import CUTOFFS, QueryTarget, parse_measure
from ces_mcp.jobs.search.probe import DEPTH
from ces_mcp.jobs.search.summary import RankedTarget, SearchSummary, WorstQuery
from ces_mcp.render.terminal import Blocks, TableCell, facts, joined, lines, plain, section, table
from ces_mcp.wording import listing

_STYLES = {
    **dict.fromkeys(("SUCCEEDED", "BETTER", "GROUNDED"), "green"),
    **dict.fromkeys(("FAILED", "WORSE", "UNCITED"), "red"),
    **dict.fromkeys(("PENDING", "RUNNING", "UNCLEAR", "WEAK"), "yellow"),
    **dict.fromkeys(("UNCHANGED", "NO_CHECK_NEEDED"), "dim"),
}
_NUMERIC = {*CUTOFFS, "Score", "Baseline", "Candidate", "Change", "95% interval", "Up", "Down"}


def search_apps(found: SearchAppList) -> RenderableType:
    if not found.apps:
        return plain(f"There is no search app in {listing(found.locations)}.")
    rows = [
        (
            joined("\n", plain(app.id, "bold"), app.display_name),
            names.location_of(app.name),
            "\n".join(store.id for store in app.data_stores),
            "\n".join(config.id for config in app.serving_configs),
            plain("yes", "green") if app.can_be_evaluated else plain("no", "red"),
        )
        for app in found.apps
    ]
    return Group(
        *table(("Search app", "Location", "Data stores", "Serving configs", "Can be evaluated"), rows),
        *_list("Why not", (f"{app.id}: {app.reason}" for app in found.apps if app.reason)),
    )


def search_summary(found: SearchSummary) -> RenderableType:
    measure = parse_measure(found.ranked_by)
    counts = f"{found.query_count}, of which {found.found_nothing_count} found no target"
    return Group(
        _title(f"Search evaluation {names.id_of(found.name)}", found.state),
        *facts(
            ("Error", found.error),
            ("Serving config", _serving(found.serving_config)),
            ("Query set", names.id_of(found.sample_query_set)),
            ("Created", found.create_time),
            (
                "Queries",
                (counts if found.complete else f"{counts} (not all read)") if found.query_count else "",
            ),
            ("Not measured", ", ".join(found.not_measured)),
        ),
        *_table(
            "Metrics",
            ("Metric", *CUTOFFS),
            [(metric, *(f"{values[k]:.3f}" for k in CUTOFFS)) for metric, values in found.metrics.items()],
        ),
        *_table(
            f"Worst queries, by {found.ranked_by}",
            ("Score", "Query", "Should find"),
            [(_score(measure.of(q.metrics), 3), q.query, _targets(q.targets)) for q in found.worst_queries],
        ),
        *(block for query in found.worst_queries for block in _probe(query)),
        *_list("Errors", (f"{e.count} × {e.message} (code {e.code})" for e in found.error_samples)),
    )


def search_compare(found: SearchComparison) -> RenderableType:
    leading = found.leading
    return Group(
        _title(f"Search comparison, by {found.ranked_by}", found.verdict),
        *facts(
            ("Baseline", _side(found.baseline)),
            ("Candidate", _side(found.candidate)),
            ("Changed", ", ".join(found.changed_settings)),
            ("Paired queries", f"{found.paired_count}{'' if found.complete else ' (not all read)'}"),
        ),
        *_table(
            "Metrics",
            ("Metric", "Baseline", "Candidate", "Change", "95% interval", "Up", "Down", "Verdict"),
            [
                (f"{metric}.{cutoff}", *_change(change))
                for metric, changes in found.metrics.items()
                for cutoff, change in changes.items()
            ],
        ),
        *_moves("Lost most", found.lost_most, leading.lost if leading else 0),
        *_moves("Gained most", found.gained_most, leading.gained if leading else 0),
        *(block for query in found.candidate.probed for block in _probe_of_both(query, found.baseline)),
    )


def search_evaluate(found: SearchSummary | SearchComparison) -> RenderableType:
    return search_summary(found) if isinstance(found, SearchSummary) else search_compare(found)


def explain_answer(found: AnswerExplanation) -> RenderableType:
    classes = [info.type for info in found.query_classification if info.positive]
    return Group(
        _title(f"Answer {names.id_of(found.name)}", found.state),
        plain(found.headline),
        Text(),
        *facts(
            ("Query", found.query),
            ("Answer", found.answer_text),
            ("Grounding", _score(found.grounding_score, 2)),
            ("Classed as", ", ".join(classes)),
        ),
        *_table("Claims", ("Support", "Score", "Claim", "Sources"), [_claim(c) for c in found.claims]),
        *_list("Uncited", found.uncited_passages),
        *_list("Skipped", (f"{skip.reason}: {skip.meaning}" for skip in found.skip_reasons)),
        *_list(
            "Blocked",
            (
                f"{rating.category}: probability {rating.probability or '?'}, severity {rating.severity or '?'}"
                for rating in found.blocked_safety_ratings
            ),
        ),
        *_list("References", map(_reference, found.references)),
        *_table(
            "Searches",
            ("Query", "Found"),
            [
                (search.query, ", ".join(r.title or r.uri or r.document for r in search.results) or "nothing")
                for search in found.searches
            ],
        ),
        *_list("Attachments", (f"{item.mime_type}, {item.size_bytes:,} bytes" for item in found.attachments)),
    )


def _title(title: str, state: str) -> Text:
    return Text.assemble(plain(title, "bold"), "  ", plain(state, f"bold {_STYLES.get(state, '')}"))


def _table(heading: str, headers: Sequence[str], rows: Sequence[Sequence[TableCell]]) -> Blocks:
    """The table is tight, so that a comparison fits 80 columns."""
    return section(heading, table(headers, rows, _NUMERIC, tight=True))


def _list(heading: str, items: Iterable[TableCell]) -> Blocks:
    return section(heading, lines(items))


def _reference(reference: DescribedReference) -> Text:
    place, uncited = reference.uri or reference.document, "" if reference.cited else "(not cited)"
    return joined(
        "\n", joined(" ", f"[{reference.index}]", reference.title, place, uncited), reference.excerpt
    )


def _score(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _word(state: str) -> Text:
    return plain(state.lower().replace("_", " "), _STYLES.get(state, ""))


def _serving(config: str) -> str:
    return config and f"{names.id_of(config)} of {names.id_of(names.parent_of(config))}"


def _side(side: ComparedEvaluation) -> str:
    return f"{names.id_of(side.name)}, {_serving(side.serving_config)}, {side.query_count} queries"


def _probe_of_both(query: WorstQuery, baseline: ComparedEvaluation) -> Blocks:
    earlier = [each for each in baseline.probed if each.query == query.query][:1]
    return [
        *_probe(query, " in the candidate"),
        *(b for each in earlier for b in _probe(each, " in the baseline")),
    ]


def _probe(query: WorstQuery, side: str = "") -> Blocks:
    if query.found_instead is None:
        return []
    ranks = [f"{target.uri}  ({_rank(target)})" for target in query.targets]
    others = [joined("  ", f"{each.rank}. {each.uri or each.id}", each.title) for each in query.found_instead]
    return section(
        f"Searched again{side}: {query.query}",
        facts(
            ("Should find", "\n".join(ranks)),
            ("Found instead", joined("\n", *others)),
            ("Hint", query.hint),
            indent=2,
        ),
    )


def _rank(target: RankedTarget) -> str:
    if target.near_miss:
        return f"nearly result {target.near_miss.rank}"
    return f"result {target.rank}" if target.rank else f"not in the first {DEPTH}"


def _targets(targets: Sequence[QueryTarget]) -> str:
    return "\n".join(
        target.uri + (f" p. {', '.join(map(str, target.page_numbers))}" if target.page_numbers else "")
        for target in targets
    )


def _change(change: MetricChange) -> tuple[TableCell, ...]:
    return (
        f"{change.baseline:.3f}",
        f"{change.candidate:.3f}",
        f"{change.change:+.3f}",
        "..".join(f"{end:+.2f}" for end in change.interval),
        str(change.gained),
        str(change.lost),
        _word(change.verdict),
    )


def _moves(heading: str, moves: list[QueryChange], total: int) -> Blocks:
    heading += f", {len(moves)} of {total}" if total > len(moves) else ""
    rows = [(f"{m.baseline:.3f}", f"{m.candidate:.3f}", f"{m.change:+.3f}", m.query) for m in moves]
    return _table(heading, ("Baseline", "Candidate", "Change", "Query"), rows)


def _claim(claim: Claim) -> tuple[TableCell, ...]:
    sources = ", ".join(f"[{source.reference}] {source.title}".strip() for source in claim.sources)
    return _word(claim.support), _score(claim.grounding_score, 2), claim.text, sources
