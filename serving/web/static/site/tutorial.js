// Brings a rendered tutorial to life: tabs, copy buttons, links to steps, branches and Done.
// It needs only the markup that `stepwise export` writes, so a static site can load it too.

import { signIn } from "../widgets/api.js";
import { el } from "../widgets/dom.js";
import { setUpBranches } from "./branches.js";
import { setUpOptions } from "./options.js";
import { Progress } from "./progress.js";

const COPIED_MS = 2000;
const NOTICES = {
  locked: "This step’s check has not been passed with your account. Answer it again.",
  failed: "Your progress could not be saved. Try again.",
};

const root = document.querySelector(".tutorial") ?? el("div");
export const slug = root.dataset.tutorialSlug;
export const steps = [...root.querySelectorAll(".tutorial-step")];
export const numberOf = (step) => Number(step.dataset.step);
export const progress = new Progress(slug);
export const recommend = setUpBranches(root, slug, skip);

setUpOptions(root);
root.querySelectorAll(".code-block").forEach(addCopyButton);
steps.forEach(addAskButton);
root.addEventListener("click", ({ target }) => {
  if (target.closest('[data-action="mark-done"]')) markDone(target.closest(".tutorial-step"));
});
addEventListener("hashchange", showTarget);
// Following a link to the address that is already shown changes no hash.
document.addEventListener("click", ({ target }) => {
  if (target.closest?.("a")?.href === location.href) showTarget();
});
progress.addEventListener("change", showDone);
showTarget();
if (steps.length) progress.load().then(resume);
recommend();

function showTarget() {
  const target = location.hash && find(location.hash.slice(1));
  if (!target) return;
  const step = target.closest(".tutorial-step");
  const others = steps.filter((each) => each.open && each !== step);
  // Whoever reads one step at a time has moved on, and the chat takes the first open step as the current one.
  if (step && others.length === 1) others[0].open = false;
  step?.setAttribute("open", "");
  target.scrollIntoView();
}

/** Authors' headings have no ids, so a link to one is matched by its words. */
function find(fragment) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const name = new URLSearchParams(`name=${fragment}`).get("name");
  return (
    steps.find((step) => step.id === name || step.dataset.anchor === name) ??
    [...root.querySelectorAll("h2, h3, h4, h5, h6")].find(
      (heading) => letters(heading.textContent) === letters(name),
    )
  );
}

/** Opens the step that the learner had reached, unless they have gone somewhere themselves. */
function resume() {
  const next = steps.find((step) => !progress.done.has(numberOf(step)));
  if (location.hash || !next || next === steps[0] || steps.slice(1).some((step) => step.open)) return;
  steps[0].open = false;
  next.open = true;
}

function showDone() {
  for (const step of steps.filter((each) => progress.done.has(numberOf(each)) && !each.dataset.done)) {
    step.dataset.done = "true";
    step.querySelector("summary").append(el("span", { class: "step-state" }, "Done"));
    step.querySelector('[data-action="mark-done"]').textContent = "Continue";
  }
}

async function markDone(step) {
  const outcome = step.dataset.done ? "saved" : await progress.complete(numberOf(step));
  for (const old of root.querySelectorAll(".step-notice")) old.remove();
  if (outcome in NOTICES) {
    step
      .querySelector(".step-actions")
      .after(el("p", { class: "step-notice", role: "alert" }, NOTICES[outcome]));
    return;
  }
  const next = moveOn(step);
  if (outcome === "unsaved" && progress.done.size === 1) next.before(signInOffer());
}

/** A skipped step counts as done, unless it has a check to pass. */
function skip(step) {
  if (step.querySelector('[data-action="mark-done"]').disabled) moveOn(step);
  else markDone(step);
}

function moveOn(step) {
  const open = (each) => !each.dataset.done && each !== step;
  const next = steps.slice(steps.indexOf(step)).find(open) ?? steps.find(open);
  step.open = false;
  next?.setAttribute("open", "");
  (next ?? step).querySelector("summary").focus({ preventScroll: true });
  step.scrollIntoView();
  next?.querySelector("summary").scrollIntoView({ block: "nearest" });
  return next ?? step;
}

function signInOffer() {
  // The reader leaves this link out where nobody can sign in. Another site's page cannot know.
  const possible =
    document.querySelector('[data-action="sign-in"]') || !document.documentElement.dataset.authenticated;
  return el(
    "p",
    { class: "step-notice step-notice-calm", role: "status" },
    "Your progress lasts until you close this tab. ",
    possible && el("button", { type: "button", onclick: () => signIn() }, "Sign in to keep it"),
  );
}

function addAskButton(step) {
  const context = { slug, n: numberOf(step), heading: step.querySelector(".step-title").textContent };
  const attributes = {
    type: "button",
    "data-action": "ask",
    onclick: () => window.joule.openWithStepContext(context),
  };
  step.querySelector(".step-actions").append(el("button", attributes, "Ask about this step"));
}

function addCopyButton(block) {
  const code = block.querySelector("code");
  const button = el("button", { type: "button", "aria-live": "polite", onclick: copy }, "Copy");
  block.querySelector(".code-bar").append(button);

  async function copy() {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages that are not served over HTTPS.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  }
}
