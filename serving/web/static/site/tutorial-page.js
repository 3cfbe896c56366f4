// The reader's frame around a tutorial: progress, outline, learning path and preferences.

import { el, fill } from "../widgets/dom.js";
import { ofLearner } from "./learner.js";
import { setUpPreferences } from "./preferences.js";
import { numberOf, progress, recommend, slug, steps } from "./tutorial.js";

const links = document.querySelectorAll(".outline a");
const panel = document.getElementById("progress");
const resetButton = document.querySelector('[data-action="reset"]');
const expandButton = document.querySelector('[data-action="expand-all"]');
const allOpen = () => steps.every((step) => step.open);

if (steps.length) {
  progress.addEventListener("change", showProgress);
  resetButton.addEventListener("click", reset);
  expandButton.addEventListener("click", () => {
    const open = !allOpen();
    for (const step of steps) step.open = open;
  });
  for (const step of steps) step.addEventListener("toggle", showPlace);
  addEventListener("scroll", showPlace, { passive: true });
  showPlace();
  showProgress();
}
setUpPreferences(recommend);
showLearningPath();

function showProgress() {
  const count = steps.filter((step) => progress.done.has(numberOf(step))).length;
  panel.querySelector("progress").value = count;
  panel.querySelector('[role="status"]').textContent = `${count} of ${steps.length} done`;
  resetButton.hidden = !count;
  document.getElementById("finished").hidden = count < steps.length;
  for (const [index, link] of links.entries()) link.classList.toggle("done", progress.done.has(index + 1));
}

/** Marks the first open step that has not scrolled out of sight. */
function showPlace() {
  const current = steps.findIndex(
    (step) => step.open && step.getBoundingClientRect().bottom > innerHeight / 4,
  );
  for (const [index, link] of links.entries()) link.ariaCurrent = index === current ? "step" : null;
  expandButton.textContent = allOpen() ? "Close all steps" : "Open all steps";
}

async function reset() {
  if (!confirm("Start this tutorial over? Its steps are no longer marked as done.")) return;
  if (await progress.reset()) location.replace(location.pathname);
  else panel.querySelector('[role="status"]').textContent = "That did not work. Try again.";
}

/** The page lists direct prerequisites. The path has all that this learner still lacks, in order. */
async function showLearningPath() {
  const list = document.querySelector("#learning-path ol");
  const path = list && (await ofLearner("/api/learningPath", { toSlug: slug }));
  if (path?.steps.at(-1)?.slug !== slug || path.steps.length < 2) return;
  const entry = ({ slug: other, title, minutes }) =>
    el(
      "li",
      {},
      el("a", { href: `/tutorials/${encodeURIComponent(other)}/` }, title),
      Boolean(minutes) && el("span", { class: "hint" }, `${minutes} min`),
    );
  fill(list, path.steps.slice(0, -1).map(entry));
}
