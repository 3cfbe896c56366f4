// Branch points and skip points, with what the server recommends for this learner.

import { el } from "../widgets/dom.js";
import { local } from "../widgets/storage.js";
import { ofLearner } from "./learner.js";
import { makeTabs } from "./tabs.js";

/** Returns a function that asks for recommendations again. `skip` is given a step that the learner skips. */
export function setUpBranches(root, slug, skip) {
  const branching = [...root.querySelectorAll("[data-branch-point-id]")];
  const points = new Map(branching.map((step) => [step.dataset.branchPointId, branchPoint(step, slug)]));

  async function recommend() {
    if (!points.size && !root.querySelector("[data-skippable]")) return;
    const advice = await ofLearner("/api/branchRecommendation", { tutorialSlug: slug });
    if (!advice) return;
    for (const old of root.querySelectorAll(".recommended, .skip-offer")) old.remove();
    for (const { id, picked, reason } of advice.branchPoints) points.get(id)?.(picked, reason);
    for (const point of advice.skipPoints.filter((each) => each.skip)) {
      const step = root.querySelector(`#step-${point.stepNumber}`);
      step?.querySelector(".step-body").prepend(skipOffer(point, () => skip(step)));
    }
  }

  return recommend;
}

/** Returns a function that shows a recommendation. The chat panel reads the step's data attributes. */
function branchPoint(step, slug) {
  const storageKey = `stepwise.branch.${slug}.${step.dataset.branchPointId}`;
  const tabs = makeTabs(step.querySelector(".branch-point"), "Choose how to continue", (index) => {
    chosen = step.dataset.branchCurrent = keys[index];
    local.set(storageKey, chosen);
  });
  const keys = tabs.panels.map((panel) => panel.dataset.branchKey);
  let chosen = local.get(storageKey);

  // The learner's own choice outranks a recommendation.
  function show(recommended) {
    step.dataset.branchCurrent = [chosen, recommended, keys[0]].find((key) => keys.includes(key));
    tabs.select(keys.indexOf(step.dataset.branchCurrent));
  }

  show();
  return (picked, reason) => {
    step.dataset.branchRecommended = picked;
    const badge = el("span", { class: "recommended" }, "Recommended");
    if (reason.kind === "condition") tabs.buttons[keys.indexOf(picked)]?.append(badge);
    show(picked);
  };
}

function skipOffer({ skipLabel, skipReason }, onclick) {
  return el(
    "div",
    { class: "skip-offer" },
    el("p", {}, skipReason ?? "Going by what you have done so far, you can skip this step."),
    el("button", { type: "button", onclick }, skipLabel ?? "Skip this step"),
  );
}
