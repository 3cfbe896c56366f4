// A step's coding exercise, which a model reads against its goal.

import { el } from "../dom.js";
import { renderMarkdown } from "../markdown/blocks.js";
import { renderInline } from "../markdown/inline.js";
import { pageSlug } from "../page.js";
import { Card } from "./card.js";
import { flagControl, grade } from "./grader.js";
import { trimmed } from "./rules.js";

const STORED = "Your code is read by AI, never run, and stored with your account for admins to review.";
const OUTCOMES = {
  pass: ["correct", "Your code meets the goal."],
  partial: ["partial", "Your code is partly there."],
  fail: ["incorrect", "Your code does not meet the goal yet."],
};

export class CodeCheck {
  needsServer = true;

  constructor({ number, codeCheck }, gate) {
    Object.assign(this, { stepNumber: number, gate, editor: new Editor(codeCheck) });
    this.card = new Card({
      part: "code",
      stepNumber: number,
      title: "Code check",
      action: "Check code",
      stored: STORED,
      fields: [this.editor],
      onSubmit: () => this.#check(),
    });
    if (gate.passedEarlier("code")) this.#showEarlierPass();
  }

  /** A null among `questionIds` means that the code check has passed on the server. */
  learnOfPasses(questionIds) {
    if (!questionIds.includes(null) || ["checking", "correct"].includes(this.card.state)) return;
    this.gate.rememberPass("code");
    this.#showEarlierPass();
  }

  async #check() {
    const submittedCode = this.editor.value;
    if (!trimmed(submittedCode))
      return this.card.show("error", el("p", {}, "Write or paste your code first."));
    this.card.show("checking");
    const result = await grade("/api/codecheck", { stepNumber: this.stepNumber, submittedCode });
    this.gate.excuse("code", result.trouble === "unavailable");
    if (result.trouble) return this.card.showTrouble(result);
    if (result.verdict === "pass") this.gate.rememberPass("code");
    this.#showVerdict(result);
    this.#signal(result.verdict);
  }

  #showVerdict({ verdict, summary, correctAspects, suggestions }) {
    const [state, headline] = OUTCOMES[verdict];
    this.card.show(
      state,
      el("p", {}, el("strong", {}, headline), " ", summary),
      points("What works", correctAspects),
      points("What to try", suggestions),
      verdict !== "pass" && flagControl(this.stepNumber),
    );
  }

  #showEarlierPass() {
    this.card.showEarlierPass();
    this.#signal("pass");
  }

  #signal(verdict) {
    const detail = { slug: pageSlug(), stepNumber: this.stepNumber, verdict };
    document.dispatchEvent(new CustomEvent("tutorial:codecheck-verdict", { detail }));
  }
}

class Editor {
  constructor({ goal, language, hints }) {
    const label = language ? `Your ${language} code` : "Your code";
    const untouched = { spellcheck: "false", autocapitalize: "off", autocorrect: "off", wrap: "off" };
    this.input = el("textarea", {
      class: "sw-editor",
      rows: 7,
      placeholder: label,
      "aria-label": label,
      ...untouched,
    });
    const hintList =
      hints?.length > 0 &&
      el(
        "ul",
        {},
        hints.map((hint) => el("li", {}, renderInline(hint))),
      );
    this.element = el(
      "div",
      { class: "sw-question" },
      el("div", { class: "sw-markdown sw-goal" }, renderMarkdown(goal)),
      hintList && el("details", { class: "sw-hints" }, el("summary", {}, "Hints"), hintList),
      this.input,
    );
  }

  get value() {
    return this.input.value;
  }

  set value(code) {
    this.input.value = code;
  }

  lock(locked) {
    this.input.readOnly = locked;
  }

  focus() {
    this.input.focus();
  }
}

function points(title, items) {
  if (!items?.length) return null;
  return [
    el("p", { class: "sw-label" }, title),
    el(
      "ul",
      {},
      items.map((item) => el("li", {}, item)),
    ),
  ];
}
