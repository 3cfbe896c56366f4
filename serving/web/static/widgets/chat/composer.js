// Where a question is typed.

import { iconButton } from "../controls.js";
import { el, fill } from "../dom.js";

const STORED =
  "AI can be wrong. Messages go to a model; only those that no tutorial answers are stored for 90 days.";

export class Composer {
  #topic = el("div", { class: "sw-topic", hidden: true });
  #problem = el("p", { class: "sw-problem", role: "alert" });

  /** `onAsk(text)` returns whether it took the text. */
  constructor(name, { onAsk, onStop }) {
    this.onAsk = onAsk;
    this.input = el("textarea", {
      rows: 1,
      placeholder: `Ask ${name}…`,
      "aria-label": `Message to ${name}`,
      enterkeyhint: "send",
      onkeydown: (event) => this.#onKey(event),
      oninput: () => this.#problem.replaceChildren(),
    });
    this.stopButton = iconButton("stop", "Stop", { hidden: true, onclick: onStop });
    const sendButton = iconButton("send", "Send", { type: "submit" });
    this.element = el(
      "form",
      { class: "sw-composer", onsubmit: (event) => this.submit(event) },
      this.#topic,
      this.#problem,
      el("div", { class: "sw-field" }, this.input, this.stopButton, sendButton),
      el("p", { class: "sw-fine" }, STORED),
    );
  }

  submit(event) {
    event?.preventDefault();
    const text = this.input.value.trim();
    if (!text) return;
    if (this.onAsk(text)) this.input.value = "";
    else this.#problem.textContent = "That message is too long. Shorten it and send it again.";
  }

  showStop(shown) {
    if (!shown && document.activeElement === this.stopButton) this.input.focus();
    this.stopButton.hidden = !shown;
  }

  /** Names the step that questions are about, if one was chosen. */
  showTopic(step, onRemove) {
    this.#topic.hidden = !step;
    if (!step) return;
    const label = [`Step ${step.n}`, step.heading].filter(Boolean).join(": ");
    const remove = iconButton("close", "Stop asking about this step", { onclick: onRemove });
    fill(this.#topic, el("span", { class: "sw-clipped" }, label), remove);
  }

  #onKey(event) {
    // While an input method is composing, Enter picks a character.
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) this.submit(event);
  }
}
