// Tells the server what the learner is looking at, and suggests what to ask about it.

import { page, pageSlug, publicSteps, stepElement } from "../page.js";

// These keep a page's description of itself to a small part of the request.
const MAX_ITEMS = 40;
const MAX_CHARS = 200;

const STARTERS = {
  step: ["Explain this step in simpler words", "What usually goes wrong here?", "How do I know it worked?"],
  tutorial: ["Summarise this tutorial", "Explain the step I am on", "What should I learn after this?"],
  search: ["Which tutorial should I start with?", "Where did I leave off?", "What should I learn next?"],
  mission: ["What will I build in this mission?", "What should I know before I start?", "What comes next?"],
  group: ["What does this group cover?", "What should I know before I start?", "What comes next?"],
  devtoberfest: ["When is Devtoberfest?", "How do I take part?", "Which tutorials belong to the event?"],
  admin: [
    "What has grading cost each day?",
    "Which tutorials use the most tokens?",
    "How do verdicts divide?",
  ],
  generic: ["What can I learn here?", "Recommend a tutorial for a beginner", "Where did I leave off?"],
};

const DETAILS = {
  tutorial: tutorialDetails,
  search: () => ({
    query: short(new URLSearchParams(location.search).get("q")),
    filters: listOf(all("input[data-facet]:checked").map((facet) => facet.value)),
  }),
  mission: collectionDetails,
  group: collectionDetails,
  devtoberfest: () => ({ slug: pageSlug() }),
  admin: () => ({ tool: page.pageTool, toolTitle: page.pageToolTitle }),
  generic: () => ({}),
};

/** `step`, as `{slug, n, heading}`, is a step that the learner chose to ask about. */
export function pageContext(step) {
  const kind = pageKind(step);
  return { kind, ...DETAILS[kind](step) };
}

export function starters(step) {
  const kind = pageKind(step);
  return STARTERS[step && kind === "tutorial" ? "step" : kind];
}

function pageKind(step) {
  if (page.pageKind === "devtoberfest" || /^\/devtoberfest(\/|$)/.test(location.pathname))
    return "devtoberfest";
  if (step) return "tutorial";
  return Object.hasOwn(DETAILS, page.pageKind) ? page.pageKind : "generic";
}

function tutorialDetails(step) {
  const chosenSlug = step?.slug?.toLowerCase();
  if (chosenSlug && chosenSlug !== pageSlug()) return { slug: chosenSlug, currentStep: step.n };
  const titles = new Map(publicSteps().map(({ number, title }) => [number, title]));
  const expanded = all("details.tutorial-step[open]").map((element) => Number(element.dataset.step));
  const currentStep = step?.n || expanded[0];
  return {
    slug: pageSlug(),
    title: short(page.pageTitle),
    description: short(document.querySelector("meta[name=description]")?.content),
    tags: listOf((page.pageTags ?? "").split(",")),
    stepCount: Number(page.pageStepCount) || undefined,
    currentStep,
    expandedSteps: listOf(expanded.map((number) => titles.get(number) ?? String(number))),
    branchContext: branchContext(stepElement(currentStep)?.dataset),
  };
}

function branchContext({ branchPointId, branchCurrent, branchRecommended } = {}) {
  return (
    branchPointId && { branchPointId, currentBranch: branchCurrent, recommendedBranch: branchRecommended }
  );
}

function collectionDetails() {
  const titles = all("[data-tutorial-title]").map((item) => item.dataset.tutorialTitle || item.textContent);
  return {
    slug: pageSlug(),
    title: short(page.pageTitle),
    tutorials: listOf(titles).map((title) => ({ title })),
    altGroupsCount: Number(page.altgroupsCount) || undefined,
  };
}

function all(selector) {
  return [...document.querySelectorAll(selector)];
}

function short(text) {
  return text?.trim().slice(0, MAX_CHARS).toWellFormed() || undefined;
}

function listOf(texts) {
  return texts.map(short).filter(Boolean).slice(0, MAX_ITEMS);
}
