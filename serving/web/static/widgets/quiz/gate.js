// Keeps a step's Done button disabled until its questions and its code check allow it.

import { pageSlug, stepElement } from "../page.js";
import { local } from "../storage.js";

const STORAGE_PREFIX = { quiz: "tutorial-validation", code: "tutorial-codecheck" };

export class Gate {
  #passed = new Set();
  #excused = new Set();

  /** `parts` holds "quiz", "code" or both. */
  constructor(stepNumber, parts) {
    Object.assign(this, { stepNumber, parts });
    this.#listen();
    this.#apply();
  }

  /** While a part cannot be graded, it holds nobody back. */
  excuse(part, excused) {
    if (excused) this.#excused.add(part);
    else this.#excused.delete(part);
    this.#apply();
  }

  rememberPass(part) {
    local.set(this.#key(part), { correct: true, timestamp: Date.now() });
  }

  passedEarlier(part) {
    return local.get(this.#key(part))?.correct === true;
  }

  // The gate opens on the public signals alone, so a site's own widgets can open it too.
  #listen() {
    const isHere = (detail) => Number(detail?.stepNumber) === this.stepNumber;
    document.addEventListener("step-validated", ({ detail }) => isHere(detail) && this.#pass("quiz"));
    document.addEventListener("tutorial:codecheck-verdict", ({ detail }) => {
      if (isHere(detail) && detail.slug === pageSlug() && detail.verdict === "pass") this.#pass("code");
    });
    const step = stepElement(this.stepNumber);
    if (!step) return;
    const readAttribute = () => step.dataset.validated === "true" && this.#pass("quiz");
    new MutationObserver(readAttribute).observe(step, { attributeFilter: ["data-validated"] });
    readAttribute();
  }

  #pass(part) {
    this.#passed.add(part);
    this.#apply();
  }

  #apply() {
    const isOpen = this.parts.every((part) => this.#passed.has(part) || this.#excused.has(part));
    const selector = `button[data-action="mark-done"][data-step="${this.stepNumber}"]`;
    for (const done of document.querySelectorAll(selector)) done.disabled = !isOpen;
  }

  #key(part) {
    return `${STORAGE_PREFIX[part]}-${pageSlug()}-${this.stepNumber}`;
  }
}
