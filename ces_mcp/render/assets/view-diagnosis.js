// Draws a reply of diagnose_evaluation_run.
const FIXES = { agent: "Fix the agent", test: "Fix the test", platform: "Platform fault", unclear: "Unclear" };
const UNSEEN = /[^\S ]|\p{Cf}/gu;

const fact = (label, value) => value && [element("dt", label), element("dd", value)];

function asText(value) {
  if (value === undefined || typeof value === "string") return value ?? "";
  if (value?.constructor !== Object) return JSON.stringify(value);
  return Object.entries(value).map(([key, item]) => `${key} = ${JSON.stringify(item)}`).join("\n") || "(absent)";
}

function sides({ expected, observed }) {
  const texts = [expected, observed].map(asText);
  const [one, other] = texts.map((text) => text.replace(/\p{Cf}/gu, "").split(/\s+/).join(" ").trim());
  return one === other && texts[0] !== texts[1] ? texts.map((text) => text.replace(UNSEEN, spelt)) : texts;
}

function suspect({ confidence, edited, path, line: number, author, removed, added, why }) {
  const line = (kind, sign, text) => text && element(`p.${kind}`, element("b", sign), element("span", text));
  return fact(
    `${words(confidence)} edit`,
    [
      element("p", element("b", edited), " ", element("small", author)),
      element("small", `${path}:${number}`),
      (removed || added) && element("div.hunk", line("removed", "−", removed), line("added", "+", added)),
      element("small", why),
    ],
  );
}

function problem(found, place, run) {
  const { cause, subject, status, since, fix, evaluations, example = {}, suspects = [] } = found;
  const more = (found.evaluationCount ?? 0) - evaluations.length;
  const where = evaluations.join(", ") + (more > 0 ? ` and ${more} more` : "");
  const [expected, observed] = sides(example);
  const details = element(
    "dl.details",
    fact("In", example.turn && evaluations.length === 1 ? `${where}, turn ${example.turn}` : where),
    fact("Since", since),
    fact("User", example.userInput),
    fact("Expected", expected),
    fact("Observed", observed),
    fact("Reason", example.reason),
    fact("Tool error", example.toolError),
    fact("Fix", `${FIXES[fix]}. ${found.reason ?? ""}`.trim()),
    ...suspects.map(suspect),
  );
  // A short reply leaves out the example's name.
  const question = `Explain problem ${place + 1} (${cause}) in the diagnosis of the run ${JSON.stringify(run.name)}.`;
  const ask = example.result ? explainButton(example.result) : askButton("Explain", question);
  const lead = suspects.length ? `${words(suspects[0].confidence)} edit: ${suspects[0].edited}` : "";
  const label = [
    element("span", element("b", words(cause)), " ", subject, element("small.line", where)),
    element(`span.badge.${status}`, words(status)),
    element("small.line", element("b", FIXES[fix]), lead && ` · ${lead}`),
  ];
  return disclosure(label, element("div", details, ask), place === 0);
}

function oddity({ subject, turn, detail }) {
  return element("p", element("b", subject), turn ? `, turn ${turn}` : "", `: ${detail}`);
}

function draw(diagnosis) {
  const { run, baseline, problems = [], looksWrong = [], fixed = [], warnings = [], lacking = [], _warnings = [] } = diagnosis;
  const rows = problems.map((each, place) => problem(each, place, run));
  show(
    element(
      "header",
      element("h1", diagnosis.headline),
      facts(`Version ${run.appVersion}`, baseline && `Compared with ${baseline.displayName || baseline.appVersion}`),
    ),
    whatWasCut(diagnosis),
    rows.length && section("Problems", shortList("ol.list.problems", rows)),
    looksWrong.length && section("Passed, but looks wrong", looksWrong.map(oddity)),
    fixed.length && section("Fixed", fixed.join(", ")),
    notice([...warnings, ...lacking, ..._warnings]),
  );
}
