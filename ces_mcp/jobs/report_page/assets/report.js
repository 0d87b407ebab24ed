"use strict";
// The address holds all that a reader chose: "#PLACE?FILTERS". Either part may be absent.
const FIRST_ROWS = 50;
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
    const changed = () => {
      this.apply();
      record(this.section.id);
    };
    for (const control of this.controls) control.addEventListener("input", changed);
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

  set query(query) {
    const given = new URLSearchParams(query);
    for (const control of this.controls) control.value = given.get(control.id) ?? Filters.usual(control);
    for (const menu of this.menus) menu.value ||= "all";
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

function record(place) {
  history.scrollRestoration = "manual";
  history.replaceState(null, "", `#${[place, filters?.query].filter(Boolean).join("?")}`);
}

function follow() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const target = byId(place);
  if (filters) {
    filters.query = query;
    filters.makeRoomFor(target);
    filters.apply();
  }
  for (const node of all(".here")) node.classList.remove("here");
  // What was open before a reload is not open after it, so the old scroll position would be wrong.
  history.scrollRestoration = target ? "manual" : "auto";
  if (!target) return;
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
offerThemes(byId("theme"));
document.addEventListener("click", onClick);
addEventListener("hashchange", follow);
// A browser restores the controls after the script has run.
addEventListener("pageshow", follow);
follow();
