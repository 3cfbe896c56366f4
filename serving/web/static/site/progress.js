// Which steps are done. The server keeps that for a signed-in learner; until then this tab does.

import { send } from "../widgets/api.js";
import { local, session } from "../widgets/storage.js";
import { isSignedIn, ofLearner } from "./learner.js";

/** The page's quizzes and code checks start afresh when it next loads. */
export function forgetPassedChecks() {
  for (const step of document.querySelectorAll(".tutorial-step")) {
    const place = `${step.closest(".tutorial").dataset.tutorialSlug}-${step.dataset.step}`;
    for (const kind of ["validation", "codecheck"]) local.remove(`tutorial-${kind}-${place}`);
  }
}

export class Progress extends EventTarget {
  done = new Set();
  #slug;
  #unsavedKey;

  constructor(slug) {
    super();
    this.#slug = slug;
    this.#unsavedKey = `stepwise.unsaved.${slug}`;
  }

  /** Also saves what was done before signing in. */
  async load() {
    const saved = await ofLearner(`/api/progress/${encodeURIComponent(this.#slug)}`);
    const unsaved = this.#unsaved();
    this.#add(saved ? saved.completedSteps : unsaved);
    if (!saved) return;
    const failed = [];
    for (const number of unsaved) {
      if ((await this.complete(number)) === "failed") failed.push(number);
    }
    session.set(this.#unsavedKey, failed);
  }

  /** Resolves to "saved", "unsaved" (signed out), "locked" (a check has not passed) or "failed". */
  async complete(stepNumber) {
    const response = await this.#post("/api/completeStep", { stepNumber });
    if (response.status === 409) return "locked";
    if (!response.ok && response.status !== 401) return "failed";
    if (!response.ok) session.set(this.#unsavedKey, [...new Set([...this.#unsaved(), stepNumber])]);
    this.#add([stepNumber]);
    return response.ok ? "saved" : "unsaved";
  }

  /** Resolves to whether it worked. The page must then be loaded again. */
  async reset() {
    const response = await this.#post("/api/resetTutorialProgress");
    if (!response.ok && response.status !== 401) return false;
    session.remove(this.#unsavedKey);
    forgetPassedChecks();
    return true;
  }

  #post(path, fields) {
    const posting = async () =>
      (await isSignedIn()) ? send("POST", path, { slug: this.#slug, ...fields }) : { status: 401 };
    return posting().catch(() => ({}));
  }

  #unsaved() {
    return [session.get(this.#unsavedKey)].flat().filter(Number.isInteger);
  }

  #add(numbers) {
    for (const number of numbers) this.done.add(number);
    this.dispatchEvent(new Event("change"));
  }
}
