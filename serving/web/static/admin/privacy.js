import { el, fill } from "../widgets/dom.js";
import { change, field, form, outcome, panel, screen } from "./screen.js";

const { line, run } = outcome();
const id = el("input", { name: "sapId", required: true, pattern: ".*\\S.*", autocomplete: "off" });

fill(
  screen,
  panel(
    "Erase a user",
    el(
      "p",
      {},
      "This deletes their submissions, progress, preferences and questions, and cannot be undone. Counts of tokens and verdicts stay, without a name, so past spend does not change.",
    ),
    form(
      {},
      erase,
      el(
        "div",
        { class: "fields" },
        field("User ID", id, "The sub claim of their login, as shown on their submissions."),
      ),
      el("div", { class: "button-row" }, el("button", { class: "button button-danger" }, "Erase"), line),
    ),
  ),
).ariaBusy = "false";

function erase() {
  const sapId = id.value.trim();
  if (!confirm(`Erase everything that is stored about ${sapId}? This cannot be undone.`)) return;
  run(async () => {
    await change("POST", "/admin/anonymizeUser", { sapId });
    id.value = "";
    return `Erased ${sapId}.`;
  });
}
