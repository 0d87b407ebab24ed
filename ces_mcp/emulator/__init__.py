"""A local stand-in for Google's two REST APIs, with a sample app. It is not Google, and says so.

Every reply has the header `x-ces-mcp-emulator`. It refuses unknown parameters and fields, as Google does.

These shapes come from output that others captured, from code that they run against Google, and from Google's guide.
The brackets say where to meet each.

- A failed scenario is `COMPLETED` and `FAIL`, with a "Diagnostic Summary" in `errorInfo`. (`return-damaged-item`.)
- A custom expectation that does not apply has no `outcome`, has a dump of over 16,000 characters as its
  explanation, and fails the result. (Begin its prompt with `If the user says "..."`, quoting words that the user
  never says.)
- A metric that is switched off is sent with the score -1. (Disable hallucination, similarity or the user's goal on
  the evaluation.)
- A scenario may have milestones and no `task`. Its expected reply is a substring check. (Your own scenario.)
- An expected reply has no `outcome`; the verdict is in `semanticSimilarityResult`. (`returns-policy`.)
- A filler is paired with the expected reply, and the answer has no expectation. (`delivery-price`.)
- Outcomes follow the order of events, and a missed call is last. (`change-address`.)
- `toolOrderedInvocationScore` is 0 on a pass. Expected and observed calls have different ids. (`order-status`.)
- Hallucination is -1, `Unknown`, on a turn with no tool call. The judges' explanations have stray text.
  (`greeting`, `warranty`.)
- One reply passes and fails in repeats of one run. (Expect "Hello! I can help with that." in answer to "Hello". A
  close call fails in every third result.)
- An argument's `$matchType` is `ignore`, `contains`, `regexp` or `semantic`; any other means an exact match.
  (`stock-check`, `warranty`.)
- Expected variables and tool responses are context for a `STABLE` replay, and have no effect in `NAIVE`.
  (`order-status`.)
- Latencies are grouped by type. A callback is shown as `agent(description)`, and a guardrail by a plain label. (Any
  result.)
- Transfers and faked calls have spans (`Tool`, `Fake Tool`) and no latencies. (`invoice-copy`; a run with
  `toolCallBehaviour: FAKE`.)
- A voice turn's root span covers the caller's speech and has `perceived latency (ms)`. `taskCompleted` is false. (A
  run with `evaluationChannel: AUDIO`.)
- The app holds the default `goldenRunMethod` and tool behaviour. A scenario's result says `STABLE`. (`put` the app
  with other `evaluationSettings`.)
- A toolset's tool is shown as `{toolset}_{operationId}`. `end_session` and `customize_response` are in no list.
  (`loyalty-points`, `ask-for-a-person`.)
- The changelog also records evaluations, runs and versions. A run on the draft names the newest entry of any kind.
  (Any run with no `appVersion`.)
- An update with a top-level mask replaces. With no mask, turns and custom expectations cannot be removed. (Any
  update.)
- A write checks no reference, and accepts an evaluation with neither golden nor scenario. Calls gain a
  `displayName`. (Any write.)
- Deleting an evaluation during a run puts the run in `ERROR`. (`run_seconds` above 0.)
- Conversations are filtered by `start_time`, `ces_transcript.search("...")` and `customer_conversation_id`. (Any
  list.)

Neither documents nor captures show these, so they are guesses:

- The wording of errors, and the layout of exports, latency reports and changelog entries.
- The root span's name, a triggered guardrail's attributes (`triggered`, `type`, `reason`), and that the `LLM` span
  holds `fallback reason`. A golden's `turnLatency` is the whole root span, in audio too.
- Pages hold 50 items by default and 100 at most. Where no filter fields are documented, any field works.
- Conversations are listed from `LIVE` alone unless a source is given.
- A run needs evaluations or a dataset, and cannot be deleted until it ends. Deleting it deletes its results.
- Deleting an evaluation keeps its results. A deleted result stays in its run's list and counts.
- An evaluation with neither golden nor scenario gives an `ERROR` result. A nested mask, such as `golden.turns`,
  replaces.
- An extra tool call or transfer is a failed outcome with no expectation. A call to the wrong tool shares the
  expected one's outcome.
- Expected variables and tool responses are `SKIPPED`. A reply compared by `EQUALS` or `CONTAINS` has an outcome.
- `toolOrderedInvocationScore` is 0 with several calls too. A `regexp` directive may match any part of the value.
- `:executeTool` answers 400 for a tool that raises, and returns the variables that it was given.
- CSV names a toolset's tool by its display name only.
- The app's caching mode applies to a run that names none. A run's `config` holds only what its request gave.
- The changelog's `resource_name` is an entry's `resource`. Datasets and expectations add no entries.
- `customer_conversation_id` is a conversation's id. A transcript search finds a substring in any case, and takes
  JSON's escapes.
- A search target may be any text without spaces. One that is a document's bare id matches that document.
- An import conflicts on the same id or display name; with no strategy, that evaluation fails.
- Re-scoring applies the evaluation as it is now to the recorded conversation.

It does not:

- Check roles or rate quotas. Inject a fault to see a 403 or a 429.
- Create or change apps, agents, tools or versions.
- Fire schedules, use Cloud Storage, or keep or transcribe audio.
- Act on a persona or `optimizationConfig`. They are only recorded. The audio channel changes timings and
  `taskCompleted` alone.
- Mark an evaluation `invalid`. Plant one with `put`.
- Report aggregated metrics, but for an evaluation's passes and failures by version.
- Send enums as numbers, even when asked to.
- Run more than 20,000 results at once, or read a request over 32 MiB.
"""

from ces_mcp.emulator.faults import Fault
from ces_mcp.emulator.service import Emulator
from ces_mcp.emulator.shop.changes import PLANTED_FAULTS
from ces_mcp.emulator.shop.parts import SAMPLE_TOOL_TESTS
from ces_mcp.emulator.state import SAMPLE_APP

__all__ = ["PLANTED_FAULTS", "SAMPLE_APP", "SAMPLE_TOOL_TESTS", "Emulator", "Fault"]
