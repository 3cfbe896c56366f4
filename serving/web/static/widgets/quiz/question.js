// One question: its inputs, and how it fared.

import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { renderInline } from "../markdown/inline.js";
import { trimmed } from "./rules.js";

const MARKS = {
  pass: ["check", "Correct"],
  partial: ["half", "Partly right"],
  fail: ["close", "Not right"],
  pending: ["clock", "Not checked yet"],
  error: ["info", "Not checked"],
};

export class Question {
  #feedback = el("div", { class: "sw-feedback" });

  /** `spec` is the question as `#tutorial-data` has it. */
  constructor(spec, stepNumber) {
    this.spec = spec;
    this.isChoice = spec.type === "multiple-choice";
    this.onServer = spec.aiGrading === true;
    const id = `sw-${stepNumber}-${spec.id}`;
    const prompt = spec.question ? renderInline(spec.question) : "Answer the question in this step.";
    const several = spec.choiceMode === "multiple" || Array.isArray(spec.correctAnswers);
    this.#feedback.id = `${id}-feedback`;
    this.inputs = this.isChoice
      ? spec.options.map((value) => el("input", { type: several ? "checkbox" : "radio", name: id, value }))
      : [
          el("textarea", {
            rows: 2,
            placeholder: "Your answer",
            autocapitalize: "off",
            "aria-labelledby": id,
          }),
        ];
    this.element = el(
      "fieldset",
      { class: "sw-question", "data-question-id": spec.id, "aria-describedby": this.#feedback.id },
      el("legend", { id }, prompt, several && el("span", { class: "sw-fine" }, " Choose all that apply.")),
      this.isChoice ? this.inputs.map(option) : this.inputs,
      this.#feedback,
    );
    // A mark describes the answer that was checked, but a hint is needed while the next one is written.
    this.element.addEventListener("input", () => (this.isChoice || !this.onServer) && this.unmark());
  }

  get status() {
    return this.element.dataset.status;
  }

  /** The chosen options, or the typed text. */
  get value() {
    if (!this.isChoice) return this.inputs[0].value;
    return this.inputs.filter((input) => input.checked).map((input) => input.value);
  }

  set value(value) {
    if (this.isChoice) this.inputs.forEach((input) => (input.checked = [value].flat().includes(input.value)));
    else this.inputs[0].value = value;
  }

  /** As the server takes it: several choices go one per line. */
  get answer() {
    return [this.value].flat().map(trimmed).join("\n");
  }

  get blankHint() {
    return this.isChoice ? "Choose an answer first." : "Write an answer first.";
  }

  /** The server is not asked twice about a pass, so that answer stays as it was. */
  lock(locked) {
    const property = this.isChoice ? "disabled" : "readOnly";
    for (const input of this.inputs) input[property] = locked || (this.onServer && this.status === "pass");
  }

  focus() {
    this.inputs[0].focus();
  }

  mark(status, { label, summary, hint } = {}, extra = null) {
    const [iconName, usualLabel] = MARKS[status];
    this.element.dataset.status = status;
    this.feedback = { summary, hint };
    fill(
      this.#feedback,
      el("p", { class: "sw-mark" }, icon(iconName), label ?? usualLabel),
      summary ? el("p", {}, summary) : null,
      hint ? el("p", { class: "sw-hint" }, hint) : null,
      extra,
    );
  }

  unmark() {
    delete this.element.dataset.status;
    this.feedback = {};
    this.#feedback.replaceChildren();
  }
}

function option(input) {
  return el("label", { class: "sw-option" }, input, el("span", {}, renderInline(input.value)));
}
