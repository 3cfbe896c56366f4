// What the console's screens share: calls to the API, their failures, and a few building blocks.

import { getJson, send, signIn } from "../widgets/api.js";
import { el, fill } from "../widgets/dom.js";

export const screen = document.getElementById("screen");

const REASONS = {
  403: "Your account does not have the Admin role.",
  503: "The server is not ready, or cannot reach its database.",
};

/** Shows in `place` what `build` resolves to, or why it failed. Of overlapping calls, the last one wins. */
export async function show(place, build) {
  const turn = (place.turn = Symbol());
  place.ariaBusy = "true";
  const content = await build().catch((error) => {
    if (error.status === 401) signIn();
    const again = button("Try again", () => show(place, build));
    return el("div", { class: "empty", role: "alert" }, el("p", {}, reasonOf(error.status)), again);
  });
  if (place.turn === turn) fill(place, content).ariaBusy = "false";
}

/** Parameters that are empty or null are left out. */
export function load(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== "" && value !== null);
  return getJson(given.length ? `${path}?${new URLSearchParams(given)}` : path);
}

/** Resolves to the answer's body, or rejects with a sentence to show. */
export async function change(method, path, body = {}) {
  const response = await send(method, path, body).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok) return answer;
  throw new Error(answer?.error?.message ?? reasonOf(response?.status));
}

function reasonOf(status) {
  if (status === 401) return "You are signed out. Reload the page to sign in.";
  return REASONS[status] ?? (status ? `The server answered ${status}.` : "The server cannot be reached.");
}

/** A line for the outcome of an action. `run` takes an action that resolves to a sentence, one at a time. */
export function outcome() {
  const line = el("p", { class: "outcome", role: "status" });
  const say = (text, tone) => (fill(line, text).dataset.tone = tone);
  async function run(action) {
    if (line.dataset.tone === "busy") return;
    say("Working…", "busy");
    await action().then(
      (text) => say(text, "good"),
      (error) => say(error.message, "bad"),
    );
  }
  return { line, run, say };
}

export function button(label, onclick, primary = false) {
  return el(
    "button",
    { type: "button", class: primary ? "button button-primary" : "button", onclick },
    label,
  );
}

export function form(attributes, onsubmit, ...children) {
  const node = el("form", attributes, children);
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    onsubmit(Object.fromEntries(new FormData(node)));
  });
  return node;
}

export function field(label, control, hint) {
  return el(
    "label",
    { class: "field" },
    el("span", {}, label),
    control,
    hint && el("span", { class: "hint" }, hint),
  );
}

/** `options` are pairs of a value and its label. */
export function select(attributes, options) {
  return el(
    "select",
    attributes,
    options.map(([value, label]) => el("option", { value }, label)),
  );
}

export function panel(title, ...children) {
  return el("section", { class: "panel" }, el("h2", {}, title), children);
}

export function empty(text) {
  return el("p", { class: "empty" }, text);
}

export function badge(text, tone) {
  return el("span", { class: `badge badge-${tone}` }, text);
}

/** Each figure is a label, a value and perhaps a remark. */
export function figures(...entries) {
  const figure = ([label, value, remark]) =>
    el(
      "div",
      {},
      el("dt", {}, label),
      el("dd", {}, value),
      remark ? el("dd", { class: "hint" }, remark) : null,
    );
  return el("dl", { class: "figures" }, entries.map(figure));
}

/** `columns` maps each heading to a function of a row. All but the first `words` columns hold numbers. */
export function table(label, columns, rows, words = 1) {
  const align = (index) => ({ class: index >= words && "number" });
  const headings = Object.keys(columns).map((heading, index) =>
    el("th", { scope: "col", ...align(index) }, heading),
  );
  const cells = (row) => Object.values(columns).map((cell, index) => el("td", align(index), cell(row)));
  const body = el(
    "tbody",
    {},
    rows.map((row) => el("tr", {}, cells(row))),
  );
  const grid = el("table", {}, el("thead", {}, el("tr", {}, headings)), body);
  return el("div", { class: "data", role: "group", "aria-label": label, tabindex: 0 }, grid);
}

export function tutorialLink(slug, step) {
  const href = `/tutorials/${encodeURIComponent(slug)}/${step ? `#step-${step}` : ""}`;
  return el("a", { href }, step ? `${slug}, step ${step}` : slug);
}
