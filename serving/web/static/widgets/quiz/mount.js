// Puts each step's widgets on their mounts.

import { getJson, pageSaysSignedOut } from "../api.js";
import { pageSlug, publicSteps } from "../page.js";
import { CodeCheck } from "./code-check.js";
import { Gate } from "./gate.js";
import { Quiz } from "./quiz.js";

const KINDS = [
  { part: "quiz", Widget: Quiz, mount: ".step-validation-mount", isIn: (step) => step.validation?.length },
  { part: "code", Widget: CodeCheck, mount: ".step-codecheck-mount", isIn: (step) => step.codeCheck },
];

export function mountWidgets() {
  const widgets = publicSteps().flatMap(mountStep);
  const refresh = () => document.hidden || askForPasses(widgets).catch(() => {});
  // A learner who flagged a verdict hears of the review elsewhere, and then comes back to this tab.
  document.addEventListener("visibilitychange", refresh);
  refresh();
}

function mountStep(step) {
  const mountOf = (kind) => document.querySelector(`${kind.mount}[data-step="${Number(step.number)}"]`);
  const kinds = KINDS.filter((kind) => kind.isIn(step) && mountOf(kind));
  if (!kinds.length) return [];
  const gate = new Gate(
    step.number,
    kinds.map((kind) => kind.part),
  );
  return kinds.map((kind) => {
    const widget = new kind.Widget(step, gate);
    mountOf(kind).replaceChildren(widget.card.element);
    return widget;
  });
}

/** A convenience: should it fail, sending the same answer again also brings the pass. */
async function askForPasses(widgets) {
  const waiting = widgets.filter((widget) => widget.needsServer && widget.card.state !== "correct");
  if (!waiting.length || pageSaysSignedOut()) return;
  const { passed } = await getJson(`/api/gradingStatus?slug=${encodeURIComponent(pageSlug())}`);
  for (const widget of waiting) {
    const here = passed.filter(({ stepNumber }) => stepNumber === widget.stepNumber);
    widget.learnOfPasses(here.map(({ questionId }) => questionId));
  }
}
