import { el, fill } from "../widgets/dom.js";
import { ofLearner } from "./learner.js";

let progress;

/** Labels each listed tutorial, group and mission that the learner has begun or finished. */
export async function showStatuses() {
  const marks = document.querySelectorAll("[data-status-of]");
  const known = marks.length && (await (progress ??= ofLearner("/api/progress")));
  if (!known) return;
  const finished = { group: known.completedGroupSlugs, mission: known.completedMissionSlugs };
  for (const mark of marks) {
    const { statusOf: kind, slug } = mark.dataset;
    const { userStatus, progressPercent } = (kind === "tutorial" && known.tutorials[slug]) || {};
    if (userStatus === "completed" || finished[kind]?.includes(slug)) {
      mark.dataset.completed = "true";
      fill(mark, el("span", { class: "badge badge-good" }, "Completed"));
    } else if (userStatus === "in-progress") {
      fill(mark, el("span", { class: "badge badge-accent" }, `${progressPercent}% done`));
    }
  }
}
