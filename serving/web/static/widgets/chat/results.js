// What tools found: cited steps, tutorial cards and analytics.

import { apiUrl } from "../api.js";
import { spoken } from "../controls.js";
import { el } from "../dom.js";
import { dataTable } from "../markdown/blocks.js";
import { pageSlug, stepElement } from "../page.js";

const SECTIONS = { mission: "missions", group: "groups" };

/** The frame with only its well-formed items, or null if it is no result or holds nothing to show. */
export function resultOf(frame) {
  const objects = (list) => (Array.isArray(list) ? list.filter((item) => item instanceof Object) : []);
  if (frame?.type === "analytics-result") {
    return Array.isArray(frame.rows) ? { ...frame, rows: objects(frame.rows) } : null;
  }
  if (frame?.type !== "step-citations" && frame?.type !== "tutorial-cards") return null;
  const items = objects(frame.items).filter((item) => typeof item.slug === "string");
  return items.length ? { type: frame.type, items } : null;
}

/** The link for a `[slug #step]` in a reply. `hits` are the steps retrieved for this conversation. */
export function citation(slug, stepNumber, hits) {
  const related = hits.filter((hit) => hit.slug === slug);
  const hit = related.find((candidate) => candidate.stepNumber === stepNumber) ?? {
    slug,
    stepNumber,
    tutorialTitle: related[0]?.tutorialTitle,
    url: urlOfOtherStep(related[0]?.url, stepNumber),
  };
  const title = hit.tutorialTitle ?? slug;
  const where = slug === pageSlug() ? spoken(`${title}, `) : el("span", { class: "sw-clipped" }, title);
  return stepLink(hit, { class: "sw-citation", title }, where);
}

/** A row for each tutorial, best first, with a chip for each of its steps. */
export function sourceChips(hits) {
  const distinct = new Map(hits.map((hit) => [`${hit.slug} ${hit.stepNumber}`, hit]));
  const row = ([slug, steps]) => {
    const title = steps[0].tutorialTitle ?? slug;
    const chip = (hit) => stepLink(hit, { class: "sw-source", title: hit.excerpt }, spoken(`${title}, `));
    return el("li", {}, el("span", { class: "sw-clipped" }, title), steps.map(chip));
  };
  const tutorials = Map.groupBy(distinct.values(), (hit) => hit.slug);
  return labelled("Sources", el("ul", { class: "sw-sources" }, [...tutorials].map(row)));
}

export function cards(items) {
  const distinct = new Map(items.map((item) => [`${item.type} ${item.slug}`, item]));
  return el(
    "ul",
    { class: "sw-cards" },
    [...distinct.values()].map((item) => el("li", {}, card(item))),
  );
}

export function analytics({ name, rows, totalRows }) {
  const title = String(name ?? "Results");
  if (!rows.length) return labelled(title, el("p", { class: "sw-fine" }, "There are no rows yet."));
  const columns = Object.keys(rows[0]);
  const table = dataTable(
    columns.map((column) => column.replaceAll("_", " ")),
    rows.map((row) => columns.map((column) => cellText(row[column]))),
    (index) => rows.some((row) => typeof row[columns[index]] === "number"),
    title,
  );
  const rest = totalRows > rows.length && `The first ${rows.length} of ${cellText(totalRows)} rows.`;
  return labelled(title, table, rest && el("p", { class: "sw-fine" }, rest));
}

function card({ slug, title, description, type, url, userStatus, progressPercent }) {
  const href = ownUrl(url) ?? apiUrl(`/${SECTIONS[type] ?? "tutorials"}/${encodeURIComponent(slug)}/`);
  const status = { completed: "Completed", "in-progress": `${progressPercent}% done` }[userStatus];
  return el(
    "a",
    { class: "sw-card", href },
    el(
      "span",
      { class: "sw-label" },
      type ?? "tutorial",
      status && el("span", { class: "sw-progress" }, status),
    ),
    el("strong", {}, title ?? slug),
    description && el("span", { class: "sw-description" }, description),
  );
}

function stepLink(hit, attributes, title) {
  const step = el("span", { class: "sw-step" }, hit.stepNumber ? `Step ${hit.stepNumber}` : "Overview");
  return el("a", { ...attributes, href: stepUrl(hit) }, title, step);
}

/** Step 0 is the text outside all steps, so its place is the top of the page. */
function stepUrl({ slug, stepNumber, url }) {
  const here = slug === pageSlug() && stepElement(stepNumber)?.id;
  if (here) return `${location.pathname}${location.search}#${here}`;
  return (
    ownUrl(url) ?? apiUrl(`/tutorials/${encodeURIComponent(slug)}/${stepNumber ? `#step-${stepNumber}` : ""}`)
  );
}

/** An anchor made from a heading cannot be guessed, so then the page has to do. */
function urlOfOtherStep(url, stepNumber) {
  const [address, anchor] = ownUrl(url)?.split("#") ?? [];
  return stepNumber && /^step-\d+$/.test(anchor) ? `${address}#step-${stepNumber}` : address;
}

function ownUrl(url) {
  return typeof url === "string" && /^(https?:\/)?\//.test(url) ? url : null;
}

function cellText(value) {
  return typeof value === "number"
    ? value.toLocaleString("en", { maximumFractionDigits: 6 })
    : `${value ?? "–"}`;
}

function labelled(label, ...content) {
  return el("div", { class: "sw-result" }, el("p", { class: "sw-label" }, label), content);
}
