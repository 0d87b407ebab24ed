"use strict";
// The address holds all that a reader chose: "#PLACE?FILTERS". Either part may be absent.
const FIRST_ROWS = 50;
const MENUS = ["show", "cause", "tag"];
// The places that belong to one evaluation, each with its id.
const OF_AN_EVALUATION = /^(?:(?:baseline\/)?evaluations|history|slow-turns|problems\/[^/]+)\/([^/]+)/;
const NOUNS = { evaluations: "evaluation", problems: "problem", changelogs: "edit", query: "query", "slow-turns": "slow turn" };
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFKC").toLowerCase();

function offerThemes(button) {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const other = () => ((root.dataset.theme ? root.dataset.theme === "dark" : system.matches) ? "Light" : "Dark");
  const relabel = () => {
    button.textContent = other();
    button.ariaLabel = `${other()} theme`;
  };
  button.addEventListener("click", () => {
    root.dataset.theme = other().toLowerCase();
    relabel();
  });
  system.addEventListener("change", relabel);
  relabel();
  button.hidden = false;
}

class Filters {
  constructor(list) {
    this.section = list.closest("section");
    this.rows = [...list.children];
    this.search = byId("q");
    this.menus = all("select", this.section);
    this.controls = [...this.menus, this.search];
    this.most = FIRST_ROWS;
    // Each choice is a step that Back undoes. The letters of one search are one step.
    const changed = (control) => {
      this.apply();
      record(this.section.id, { isStep: !(control === this.search && history.state?.isSearch), isSearch: control === this.search });
    };
    for (const control of this.controls) control.addEventListener("input", () => changed(control));
    byId("behind").lastChild.addEventListener("click", () => {
      this.clearMenus();
      this.search.focus();
      changed();
    });
    byId("rest").firstChild.addEventListener("click", () => {
      const next = this.matching()[this.most];
      this.most = Infinity;
      this.apply();
      next.querySelector("summary, a").focus();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key === "/" && event.target !== this.search && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        this.search.focus();
      }
    });
    this.search.parentElement.hidden = false;
  }

  static usual(control) {
    return control.options ? (control.querySelector("[selected]") ?? control.options[0]).value : "";
  }

  get query() {
    const chosen = this.controls.filter((control) => control.value !== Filters.usual(control));
    return String(new URLSearchParams(chosen.map((control) => [control.id, control.value])));
  }

  // Returns whether this report has every choice that is given.
  choose(given) {
    for (const control of this.controls) control.value = given.get(control.id) ?? Filters.usual(control);
    for (const menu of this.menus) menu.value ||= "all";
    return MENUS.every((id) => !given.has(id) || given.get(id) === (byId(id)?.value ?? "all"));
  }

  clearMenus() {
    for (const menu of this.menus) menu.value = "all";
  }

  // A full name holds the project and the app, which would match in every row. Its last part is matched whole.
  searched() {
    const words = folded(this.search.value).split(/\s+/).filter(Boolean);
    if (!words.length) return this.rows;
    this.index ??= this.rows.map((row) => ({
      text: folded(all(".name", row).reduce((text, name) => text.replace(name.textContent, ""), row.textContent)),
      ids: all("[id]", row).map((node) => folded(node.id).split("/").pop()),
    }));
    const has = ({ text, ids }, word) => text.includes(word) || ids.includes(word.split("/").pop());
    return this.rows.filter((_, place) => words.every((word) => has(this.index[place], word)));
  }

  matching() {
    const allows = (menu, row) => menu.value === "all" || row.dataset[menu.id]?.split(" ").includes(menu.value);
    return this.searched().filter((row) => this.menus.every((menu) => allows(menu, row)));
  }

  apply() {
    const matching = this.matching();
    const shown = new Set(matching.slice(0, this.most));
    for (const row of this.rows) row.hidden = !shown.has(row);
    const behind = this.search.value.trim() || !matching.length ? this.searched().length - matching.length : 0;
    byId("shown").textContent = `${matching.length} of ${this.rows.length}`;
    byId("none").hidden = matching.length + behind > 0;
    byId("behind").hidden = !behind;
    byId("behind").firstChild.textContent =
      `The filters hide ${behind}${matching.length ? " more" : ""} that ${behind === 1 ? "matches" : "match"}.`;
    byId("rest").hidden = shown.size === matching.length;
    byId("rest").firstChild.textContent = `Show all ${matching.length}`;
  }

  makeRoomFor(target) {
    const row = this.rows.find((each) => each.contains(target));
    if (row && !this.matching().includes(row)) {
      this.clearMenus();
      this.search.value = "";
    }
    if (this.matching().indexOf(row) >= this.most) this.most = Infinity;
  }
}

const nameIn = (row) => row?.querySelector("b").textContent;

// A push that overwrites the app renews the ids, so an address also has the name of its evaluation.
function addressOf(place, query = "") {
  const name = nameIn(byId(`evaluations/${place.match(OF_AN_EVALUATION)?.[1]}`)?.parentElement);
  const whole = [query, name && new URLSearchParams({ name })].filter(Boolean).join("&");
  return `#${place}${whole && "?"}${whole}`;
}

function record(place, { isStep, isSearch } = {}) {
  history[isStep ? "pushState" : "replaceState"]({ isSearch }, "", addressOf(place, filters?.query));
  history.scrollRestoration = "manual";
  tell();
}

function tell(...sentences) {
  byId("lost").firstChild.textContent = sentences.filter(Boolean).join(" ");
  byId("lost").hidden = !sentences.some(Boolean);
}

// Returns the nearest thing to an address from another run's report, and what to say of it.
function standIn(place, name) {
  const id = place.match(OF_AN_EVALUATION)?.[1];
  const row = id && (byId(`evaluations/${id}`) ?? filters?.rows.find((each) => nameIn(each) === name)?.lastElementChild);
  const [kind, cause] = place.split("/");
  const noun = place.includes("/results/") ? "result" : (NOUNS[kind] ?? "place");
  if (!row) return [null, `That ${id ? "evaluation" : noun} is not in this report. The link may be from another one.`];
  const problem = kind === "problems" && all("a", row).find((link) => link.hash.startsWith(`#problems/${cause}/`));
  const same = byId(problem ? problem.hash.slice(1).split("?")[0] : place.replace(`/${id}`, `/${row.id.split("/")[1]}`));
  return same ? [same] : [row, `That ${noun} is not in this report. Here is its evaluation, ${nameIn(row.parentElement)}, in this run.`];
}

function follow() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const given = new URLSearchParams(query);
  const [target, missing] = !place || byId(place) ? [byId(place)] : standIn(place, given.get("name"));
  const hasChoices = filters?.choose(given) ?? true;
  filters?.makeRoomFor(target);
  filters?.apply();
  tell(missing, !hasChoices && "Nothing in this report matches a filter of that link, so that filter is off.");
  for (const node of all(".here")) node.classList.remove("here");
  // What was open before a reload is not open after it, so the old scroll position would be wrong.
  history.scrollRestoration = target ? "manual" : "auto";
  if (!target) return missing && scrollTo(0, 0);
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  // A result is shown under its evaluation's name, unless it lies far below it.
  const item = target.closest(".items > details") ?? target;
  const far = target.getBoundingClientRect().top - item.getBoundingClientRect().top > innerHeight / 2;
  for (const node of [item, target]) node.classList.add("here");
  (far ? target : item).scrollIntoView({ block: item.matches("tr") ? "center" : "start" });
  if (item.matches("details, tr, li")) item.querySelector("summary, a")?.focus({ preventScroll: true });
}

function onClick({ target }) {
  const item = target.closest(".items > details > summary")?.parentElement;
  if (item) record(item.open ? item.closest("section[id], .columns").id : item.lastElementChild.id);
  // The browser tells of no change when a link leads to the address that it already shows.
  if (target.closest("a")?.hash === location.hash) setTimeout(follow);
}

const filters = byId("rows") && new Filters(byId("rows"));
for (const link of all("a[data-filter]")) link.hash += `?${link.dataset.filter}`;
for (const link of all("a[href^='#evaluations/'], a[href^='#problems/']")) link.href = addressOf(link.getAttribute("href").slice(1));
offerThemes(byId("theme"));
// On a phone the bar wraps.
new ResizeObserver(([{ target }]) => document.documentElement.style.setProperty("--bar", `${target.offsetHeight}px`)).observe(all(".bar")[0]);
byId("lost").lastChild.addEventListener("click", () => tell());
document.addEventListener("click", onClick);
addEventListener("hashchange", follow);
// A browser restores the controls after the script has run.
addEventListener("pageshow", follow);
follow();
