// The frame that the quiz and the code check share: fields, one notice and one button.

import { signIn } from "../api.js";
import { button, notice } from "../controls.js";
import { el, fill } from "../dom.js";
import { pageSlug, stepElement } from "../page.js";
import { session } from "../storage.js";

const TONES = { correct: "good", partial: "warn", incorrect: "bad" };

export class Card {
  #outcome = el("div", { class: "sw-outcome", role: "status", tabindex: -1 });
  #submit = el("button", { type: "submit", class: "sw-button" });

  /** `fields` each have an `element`, a `value`, `lock(locked)` and `focus()`. */
  constructor({ part, stepNumber, title, action, stored, fields, onSubmit }) {
    Object.assign(this, { stepNumber, action, fields });
    this.draftKey = `tutorial-draft-${part}-${pageSlug()}-${stepNumber}`;
    const submit = (event) => {
      event.preventDefault();
      if (!["checking", "correct"].includes(this.state)) onSubmit();
    };
    const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event);
    const label = `${title}, step ${stepNumber}`;
    this.element = el(
      "form",
      { class: `sw sw-widget sw-${part}-widget`, "aria-label": label, onsubmit: submit, onkeydown },
      el("p", { class: "sw-label" }, title),
      el(
        "div",
        { class: "sw-fields" },
        fields.map((field) => field.element),
      ),
      this.#outcome,
      el("div", { class: "sw-actions" }, this.#submit, el("p", { class: "sw-fine" }, stored)),
    );
    this.show("idle");
    this.#restoreDraft();
  }

  get state() {
    return this.element.dataset.state;
  }

  /** `state` is idle, checking, correct, partial, incorrect, disabled or error. */
  show(state, ...message) {
    const hadFocus = this.element.contains(document.activeElement);
    this.element.dataset.state = state;
    fill(this.#outcome, message.length > 0 && notice(TONES[state] ?? "neutral", message));
    this.#submit.textContent = { idle: this.action, checking: "Checking…" }[state] ?? "Try again";
    this.#submit.disabled = state === "checking";
    this.#submit.hidden = state === "correct";
    this.fields.forEach((field) => field.lock(state === "checking" || state === "correct"));
    // Focus on a control that has just been disabled or removed would fall back to the top of the page.
    const focused = document.activeElement;
    const lostFocus = !this.element.contains(focused) || focused.matches(":disabled, [hidden]");
    if (hadFocus && lostFocus) this.#outcome.focus({ preventScroll: true });
  }

  /** For a result that is no verdict; nothing here reads as a wrong answer. */
  showTrouble({ trouble, message }) {
    const offer = trouble === "signedOut" && button("Sign in", () => this.#signIn(), "sw-link-button");
    this.show(
      trouble === "unavailable" ? "disabled" : "error",
      el("p", { "data-trouble": trouble }, message),
      offer,
    );
  }

  /** The stored pass may be someone else's on this browser, so there is a way to answer anew. */
  showEarlierPass() {
    const reopen = () => {
      this.show("idle");
      this.fields[0].focus();
    };
    this.show(
      "correct",
      el("p", {}, "You have already passed this."),
      button("Answer again", reopen, "sw-link-button"),
    );
  }

  #signIn() {
    session.set(
      this.draftKey,
      this.fields.map((field) => field.value),
    );
    signIn({}, stepElement(this.stepNumber)?.id || location.hash);
  }

  #restoreDraft() {
    const draft = session.get(this.draftKey);
    session.remove(this.draftKey);
    if (draft?.length === this.fields.length)
      this.fields.forEach((field, index) => (field.value = draft[index]));
  }
}
