// Draws a reply of summarize_evaluation_run.
const percent = (rate) => (typeof rate === "number" ? `${Math.floor(rate * 1000 + 1e-9) / 10}%` : "no data");

function bar(selector, part, whole) {
  const node = element(selector);
  node.style.width = `${(100 * part) / whole}%`;
  return node;
}

// As the gate judges by default.
function verdict({ counts, complete, state }) {
  const whole = complete && state === "COMPLETED" && counts.total > 0;
  if (whole && counts.failed) return element("span.badge.fail", "Failed");
  if (whole && counts.passed === counts.total) return element("span.badge.pass", "Passed");
  return element("span.badge.inconclusive", "Inconclusive");
}

function overview({ counts, passRate }) {
  const tones = { passed: ".pass", failed: ".fail", errored: ".error" };
  const tile = (label, value, tone = "") => element(`div.tile${tone}`, element("dt", label), element("dd", value));
  const rate = tile(`Pass rate of ${counts.passed + counts.failed} judged`, percent(passRate));
  const kinds = Object.keys(counts).filter((kind) => kind !== "total" && (counts[kind] || tones[kind]));
  const parts = Object.keys(tones).filter((kind) => counts[kind]);
  return element(
    "div",
    element("dl.tiles", rate, kinds.map((kind) => tile(`Results ${kind}`, counts[kind], tones[kind]))),
    element("div.stack", parts.map((kind) => bar(`i${tones[kind]}`, counts[kind], counts.total))),
  );
}

function example({ evaluation, turn, detail, result }) {
  const line = element("span", element("b", evaluation), turn ? `, turn ${turn}` : "", detail && `: ${detail}`);
  return element("p.example", line, explainButton(result));
}

function cause({ cause: name, subject, count, example: typical }, most) {
  const meter = element(`span.meter.${name === "execution_error" ? "error" : "fail"}`, bar("i", count, most));
  const label = element("span", element("b", words(name)), " ", element("small", subject));
  return disclosure([label, meter, element("span", count)], example(typical));
}

function draw(summary) {
  const { counts, state, causes = [], flaky = [], byTag = [], notes = [], lacking = [], _warnings = [] } = summary;
  const examples = notes.filter((note) => note.example).map((note) => example(note.example));
  const title = element("h1", summary.displayName || summary.run.split("/").pop());
  show(
    element(
      "header",
      element("div.title", title, verdict(summary)),
      facts(`Version ${summary.appVersion}`, `${counts.total} results`, words(state.toLowerCase())),
    ),
    overview(summary),
    whatWasCut(summary),
    notice([summary.error, ...lacking, ..._warnings].filter(Boolean)),
    causes.length && section("Causes", shortList("ol.list.causes", causes.map((each) => cause(each, causes[0].count)))),
    flaky.length && section("Flaky within this run", flaky.map((each) => `${each.evaluation} passed ${each.passed}`).join("; ")),
    byTag.length && section("By tag", byTag.map((each) => `${each.tag}: ${each.failing} of ${each.evaluations} evaluations failed`).join("; ")),
    examples.length && section("Did not count, but worth a look", examples),
  );
}
