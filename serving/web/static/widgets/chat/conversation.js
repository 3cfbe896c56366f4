// The transcript: it sends questions, streams replies and keeps the history.

import { button, notice, spoken } from "../controls.js";
import { el } from "../dom.js";
import { loadHistory, requestBody, saveHistory } from "./history.js";
import { Reply } from "./reply.js";
import { chatFrames } from "./stream.js";

export class Conversation {
  element = el("div", { class: "sw-transcript" });
  #messages = [];
  #hits = [];
  #running = null;
  #retry = null;

  /** `panel` supplies the page context and hears of changes. */
  constructor(panel) {
    this.panel = panel;
  }

  get isEmpty() {
    return this.#messages.length === 0 && !this.element.hasChildNodes();
  }

  get isStreaming() {
    return this.#running !== null;
  }

  /** Shows the stored history, which another page in this tab may have changed. */
  restore() {
    this.#reset(loadHistory());
    for (const { role, content, results } of this.#messages) {
      if (role === "user") {
        this.element.append(question(content));
        continue;
      }
      const reply = this.#newReply();
      [results ?? [], { type: "delta", content }].flat().forEach((frame) => reply.take(frame));
      reply.finish();
    }
    this.panel.refresh();
  }

  clear() {
    this.#reset([]);
    saveHistory([]);
    this.panel.refresh();
  }

  /** Returns false, having sent nothing, if the text alone is more than a request can hold. */
  ask(content) {
    const messages = [...this.#messages, { role: "user", content }];
    if (!requestBody(messages, this.panel.context())) return false;
    this.stop();
    this.#retry?.remove();
    this.#save(messages);
    this.element.append(question(content));
    this.#answer();
    return true;
  }

  stop() {
    if (!this.#running) return;
    this.#running.controller.abort();
    this.#end(el("p", { class: "sw-fine" }, "Stopped."), "Stopped.");
  }

  async #answer() {
    const [reply, controller] = [this.#newReply(), new AbortController()];
    this.#running = { reply, controller };
    this.panel.refresh();
    this.panel.announce("Writing an answer.");
    this.panel.scroller.toEnd();
    const redraw = oncePerFrame(() => {
      if (this.#running?.reply !== reply) return;
      reply.draw();
      this.panel.scroller.follow(reply.element);
    });
    for await (const frame of chatFrames(
      requestBody(this.#messages, this.panel.context()),
      controller.signal,
    )) {
      if (controller.signal.aborted) return;
      if (frame.type === "done") return this.#succeed(reply);
      if (frame.type === "failure") return this.#fail(reply, frame);
      reply.take(frame);
      redraw();
    }
  }

  #succeed(reply) {
    const { content, results } = reply;
    if (!content.trim()) return this.#fail(reply, { message: "No answer came.", retryable: true });
    this.#save([...this.#messages, { role: "assistant", content, ...(results.length > 0 && { results }) }]);
    this.#end(null);
  }

  #fail(reply, { kind, message, retryable }) {
    const asked = this.#messages.at(-1).content;
    // A filtered question, sent again as history, would get every later one refused too.
    if (kind === "filtered") this.#save(this.#messages.slice(0, -1));
    const again = () => {
      this.panel.focusInput();
      reply.element.remove();
      this.#answer();
    };
    this.#retry = retryable ? button("Try again", again, "sw-link-button") : null;
    this.#end(notice("neutral", el("p", { "data-failure": kind }, message), this.#retry), message);
    this.panel.scroller.toEnd();
    if (kind === "signedOut") {
      this.clear();
      this.panel.signIn({ draft: asked });
    }
  }

  #end(ending, announcement) {
    const { reply } = this.#running;
    this.#running = null;
    reply.finish(ending);
    this.panel.scroller.follow(reply.element);
    this.panel.refresh();
    this.panel.announce(announcement ?? reply.spokenText);
  }

  #newReply() {
    const reply = new Reply(this.panel.name, this.#hits);
    this.element.append(reply.element);
    return reply;
  }

  #reset(messages) {
    this.stop();
    this.#messages = messages;
    this.#hits = [];
    this.element.replaceChildren();
  }

  #save(messages) {
    this.#messages = messages;
    saveHistory(messages);
  }
}

function question(text) {
  return el("div", { class: "sw-message", "data-role": "user" }, spoken("You: "), el("p", {}, text));
}

function oncePerFrame(action) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      action();
    });
  };
}
