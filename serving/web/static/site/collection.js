// A group's or mission's page: how far the learner is, what comes next, and which alternative suits them.

import { el } from "../widgets/dom.js";
import { ofLearner } from "./learner.js";
import { setUpPreferences } from "./preferences.js";
import { showStatuses } from "./statuses.js";

const stopsOf = (position) => [
  ...position.querySelectorAll(":scope > .stop, :scope > .alternatives > .stop"),
];
const isCompleted = (stop) => Boolean(stop.querySelector(":scope > .card-top [data-completed]"));
const positions = [...document.querySelectorAll(".journey > li")];

await showStatuses();
showProgress();
setUpPreferences(recommend);
if (document.querySelector(".alternatives")) recommend();

function showProgress() {
  for (const position of positions) position.classList.toggle("done", stopsOf(position).some(isCompleted));
  // A group counts as its tutorials, unless it is one of several alternatives.
  const counted = positions.filter(
    (position) => !position.querySelector(":scope > .stop-group") && !position.closest(".alternatives"),
  );
  const open = counted.filter((position) => !position.classList.contains("done"));
  const count = counted.length - open.length;
  Object.assign(document.querySelector("#progress progress"), { max: counted.length || 1, value: count });
  document.querySelector('#progress [role="status"]').textContent = `${count} of ${counted.length} done`;
  const stops = open.length ? stopsOf(open[0]) : [];
  const next = stops.find((stop) => stop.querySelector(".recommended")) ?? stops[0];
  const link = next && { href: next.querySelector("a").href, textContent: count ? "Continue" : "Start" };
  Object.assign(document.getElementById("continue"), { hidden: !next, ...link });
}

async function recommend() {
  const advice = await ofLearner("/api/branchRecommendation", {
    missionSlug: document.documentElement.dataset.pageSlug,
  });
  if (!advice) return;
  for (const old of document.querySelectorAll(".recommended")) old.remove();
  for (const { id, picked, reason, allBranches } of advice.altGroups) {
    const { label } = allBranches.find(({ key }) => key === picked);
    const stop = document.querySelector(
      `[data-alt-group="${CSS.escape(id)}"] > [data-label="${CSS.escape(label)}"]`,
    );
    const badge = el("span", { class: "badge badge-accent recommended" }, "Recommended");
    if (reason.kind === "condition") stop?.querySelector(".eyebrow")?.append(badge);
  }
  showProgress();
}
