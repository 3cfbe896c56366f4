import { el, fill } from "../widgets/dom.js";
import { count, featureName, percent } from "./format.js";
import {
  button,
  empty,
  field,
  form,
  load,
  panel,
  screen,
  select,
  show,
  table,
  tutorialLink,
} from "./screen.js";
import { submissionCard } from "./submission.js";

const PAGE_SIZE = 20;
const VIEWS = { all: {}, flagged: { flagged: true, overridden: false }, overridden: { overridden: true } };
const any = (values, label) => [["", "Any"], ...values.map((value) => [value, label(value)])];

const list = el("div");
const rates = el("div", { class: "rates" });
const filters = form(
  { class: "toolbar", onchange: () => filters.requestSubmit() },
  showSubmissions,
  field(
    "Show",
    select({ name: "view" }, [
      ["all", "All"],
      ["flagged", "Flagged, to review"],
      ["overridden", "Overridden"],
    ]),
  ),
  field("Kind", select({ name: "feature" }, any(["validate-answer", "code-check"], featureName))),
  field("Verdict", select({ name: "verdict" }, any(["pass", "partial", "fail", "error"], featureName))),
  field("Tutorial", el("input", { name: "tutorialSlug", placeholder: "Slug" })),
  field("Step", el("input", { name: "stepNumber", type: "number", min: 1, max: 1000 })),
  field("Learner", el("input", { name: "user", placeholder: "User ID" })),
);

fill(
  screen,
  rates,
  el("section", {}, el("h2", { class: "list-heading" }, "Latest submissions"), filters, list),
).ariaBusy = "false";
filters.requestSubmit();
showRates();

function showSubmissions({ view, ...typed }) {
  const given = Object.entries(typed).map(([name, value]) => [name, value.trim()]);
  show(list, () => page({ ...Object.fromEntries(given), ...VIEWS[view], limit: PAGE_SIZE }));
}

async function page(query) {
  const { submissions, next } = await load("/admin/submissions", query);
  if (!submissions.length) return empty("No submission matches.");
  const more = el("div", { class: "older", tabindex: -1 });
  async function showOlder() {
    more.focus();
    await show(more, () => page({ ...query, before: next }));
  }
  return [
    submissions.map((each) => submissionCard(each, showRates)),
    next && fill(more, button("Show older", showOlder)),
  ];
}

function showRates() {
  show(rates, async () => {
    const overruled = (await load("/admin/overrideRates")).questions.filter((row) => row.overrides);
    const columns = {
      Step: (row) => tutorialLink(row.tutorialSlug, row.stepNumber),
      Question: (row) => row.questionId || "Code check",
      Submissions: (row) => count(row.submissions),
      Overrides: (row) => count(row.overrides),
      Rate: (row) => percent(row.rate),
    };
    const advice = el(
      "p",
      { class: "hint" },
      "A high rate suggests that the question or its reference needs rewording.",
    );
    return (
      overruled.length > 0 && panel("Override rates", advice, table("Override rates", columns, overruled, 2))
    );
  });
}
