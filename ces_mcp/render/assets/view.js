"use strict";
// The views' half of MCP Apps: JSON-RPC with the host, by postMessage. Each view adds `draw(reply)`.
const PROTOCOL = "2026-01-26";
const FIRST_ITEMS = 6;
const CONTROL = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const root = document.documentElement;
const awaited = new Map();
let lastId = 0;
let canAsk = false;

const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const request = (method, params) =>
  new Promise((resolve) => {
    awaited.set(++lastId, resolve);
    post({ id: lastId, method, params });
  });

function spelt(character) {
  const code = character.charCodeAt(0).toString(16);
  return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
}

// Words only ever become text nodes. `selector` is a tag and its classes, such as "span.badge.fail".
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const present = children.flat().filter((child) => child || child === 0);
  node.append(...present.map((child) => (child instanceof Node ? child : String(child).replace(CONTROL, spelt))));
  return node;
}

function button(label, onClick) {
  const node = element("button", label);
  node.addEventListener("click", () => onClick(node));
  return node;
}

const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
const section = (heading, ...body) => element("section", element("h2", heading), ...body);
const show = (...blocks) => document.querySelector("main").replaceChildren(...blocks.filter(Boolean));
const notice = (lines) => lines.length && element("ul.notice", lines.map((line) => element("li", line)));
const facts = (...items) => element("p.facts", items.filter(Boolean).map((fact) => element("span", fact)));

// The text is sent as the user's words, so it may hold names but never anything from a conversation.
function askButton(label, text) {
  const ask = async (node) => {
    // Unlike `disabled`, this leaves the focus where it is.
    if (node.ariaDisabled) return;
    node.ariaDisabled = true;
    node.textContent = "Asking…";
    const { error, result } = await request("ui/message", { role: "user", content: [{ type: "text", text }] });
    const failed = error || result?.isError;
    node.ariaDisabled = failed ? null : true;
    node.textContent = failed ? "Not sent. Try again" : "Asked";
  };
  return canAsk && button(label, ask);
}

const explainButton = (result) => askButton("Explain", `Explain the evaluation result ${JSON.stringify(result)}.`);

// An item of a list, with details that its button opens.
function disclosure(label, details, opened = false) {
  const row = button(label, () => open(details.hidden));
  const open = (wanted) => {
    details.hidden = !wanted;
    row.ariaExpanded = wanted;
  };
  open(opened);
  return element("li", row, details);
}

function shortList(selector, rows) {
  const list = element(selector, rows.slice(0, FIRST_ITEMS));
  const showRest = (node) => {
    list.append(...rows.slice(FIRST_ITEMS));
    rows[FIRST_ITEMS].firstChild.focus();
    node.remove();
  };
  const rest = rows.length - FIRST_ITEMS;
  return [list, rest > 0 && button(`Show ${rest} more`, showRest)];
}

function whatWasCut({ leftOut = {}, _omitted }) {
  const plainly = (key) => key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const lost = Object.entries(leftOut).map(([key, count]) => `${count} more of “${plainly(key)}”`);
  const kinds = _omitted?.items.map((item) => item.what) ?? [];
  const all = [...lost, ...kinds].join("; ");
  return all && element("p.notice.shortened", `The reply was shortened to fit. Not shown: ${all}.`);
}

// The result budget leaves `{"_shortened": true}` in place of what it cut from a list.
function withoutCutMarks(value) {
  const isMark = (item) => item?._shortened && Object.keys(item).length === 1;
  if (Array.isArray(value)) return value.filter((item) => !isMark(item)).map(withoutCutMarks);
  if (value?.constructor !== Object) return value;
  const kept = Object.entries(value).filter(([key]) => key !== "_shortened");
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutCutMarks(item)]));
}

function onResult({ isError, content = [], structuredContent: reply }) {
  if (isError) return show(notice([content.map((block) => block.text ?? "").join(" ")]));
  // This stays if the reply cannot be drawn.
  show(element("p.muted", "This reply holds only a part of an answer."), reply && whatWasCut(reply));
  if (reply?.counts && reply.run) draw(withoutCutMarks(reply));
}

function adopt({ theme }) {
  if (theme) root.dataset.theme = theme;
}

const notifications = new Map([
  ["ui/notifications/tool-result", onResult],
  ["ui/notifications/tool-cancelled", () => show(element("p.muted", "The call was cancelled."))],
  ["ui/notifications/host-context-changed", adopt],
]);

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params } = data;
  if (!method) {
    awaited.get(id)?.(data);
    awaited.delete(id);
  } else if (id === undefined) notifications.get(method)?.(params ?? {});
  else if (["ping", "ui/resource-teardown"].includes(method)) post({ id, result: {} });
  else post({ id, error: { code: -32601, message: "Method not found" } });
});

request("ui/initialize", {
  protocolVersion: PROTOCOL,
  appInfo: { name: "ces-mcp", version: root.dataset.version },
  appCapabilities: { availableDisplayModes: ["inline"] },
}).then(({ result }) => {
  if (!result) return show(element("p.muted", "This assistant cannot show the answer as a view."));
  canAsk = Boolean(result.hostCapabilities?.message);
  adopt(result.hostContext ?? {});
  post({ method: "ui/notifications/initialized", params: {} });
  new ResizeObserver(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    post({ method: "ui/notifications/size-changed", params: { height } });
  }).observe(document.body);
});
