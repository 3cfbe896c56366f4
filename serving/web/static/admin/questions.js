import { el } from "../widgets/dom.js";
import { count, moment } from "./format.js";
import { empty, load, screen, show, table, tutorialLink } from "./screen.js";

const PAGE_SIZE = 50;
const COLUMNS = {
  Question: (row) => row.question,
  "Asked from": (row) => row.tutorialSlugs.map((slug) => el("div", {}, tutorialLink(slug))),
  Times: (row) => count(row.count),
  Learners: (row) => count(row.learners),
  "Last asked": (row) => moment(row.lastAskedAt),
};
const page = Math.max(1, Number.parseInt(new URLSearchParams(location.search).get("page")) || 1);

show(screen, async () => {
  const { items, total } = await load("/admin/unanswered", {
    limit: PAGE_SIZE,
    offset: (page - 1) * PAGE_SIZE,
  });
  if (!total) return empty("Nothing so far. A question is listed here when the chat finds no step for it.");
  const pages = Math.ceil(total / PAGE_SIZE);
  const link = (label, to) =>
    to >= 1 && to <= pages && el("a", { class: "button", href: `?page=${to}` }, label);
  const paging = [
    link("Previous", Math.min(page - 1, pages)),
    `Page ${page} of ${pages}`,
    link("Next", page + 1),
  ];
  return [
    el("div", { class: "panel" }, table("Unanswered questions", COLUMNS, items, 2)),
    el("p", { class: "hint" }, "Questions are kept for 90 days, and are erased with the person who asked."),
    (pages > 1 || page > 1) && el("nav", { class: "paging", "aria-label": "Pages" }, paging),
  ];
});
