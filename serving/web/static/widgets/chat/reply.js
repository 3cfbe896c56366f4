// One reply in the transcript, from its typing indicator to its sources.

import { spoken } from "../controls.js";
import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { MarkdownStream } from "../markdown/stream.js";
import { analytics, cards, citation, resultOf, sourceChips } from "./results.js";

export class Reply {
  content = "";
  results = [];
  #afterTool = false;
  #bubble = el("div", { class: "sw-markdown" });
  #activity = el("div", { class: "sw-activity" }, typingIndicator());
  #found = el("div", { class: "sw-found" });

  /** `hits` holds the conversation's retrieved steps, and gains this reply's. */
  constructor(speaker, hits) {
    this.hits = hits;
    this.markdown = new MarkdownStream(this.#bubble, { cite: (slug, step) => citation(slug, step, hits) });
    const parts = [spoken(`${speaker}: `), this.#bubble, this.#activity, this.#found];
    this.element = el("div", { class: "sw-message", "data-role": "assistant" }, parts);
  }

  /** Frames of other types, and malformed ones, are skipped. */
  take(frame) {
    const result = resultOf(frame);
    if (result) this.#addResult(result);
    else if (frame?.type === "tool") this.#showTool(frame.args?.query ?? frame.args?.question);
    else if (frame?.type === "delta" && typeof frame.content === "string") this.#addText(frame.content);
  }

  draw() {
    this.markdown.draw({ unfinished: true });
  }

  /** `ending` says why a reply stops short. */
  finish(ending = null) {
    this.markdown.draw({ unfinished: Boolean(ending) });
    this.#activity.replaceWith(ending ?? "");
    // Sources with no answer above them would only puzzle.
    if (ending && !this.content) this.#found.remove();
  }

  get spokenText() {
    return this.#bubble.innerText;
  }

  #addText(text) {
    if (!text) return;
    const addition = this.#afterTool && this.content ? `\n\n${text}` : text;
    this.#afterTool = false;
    this.content += addition;
    this.markdown.append(addition);
    this.#activity.replaceChildren();
  }

  #showTool(query) {
    this.#afterTool = true;
    const label = typeof query === "string" && query ? `Searching for “${query}”` : "Looking that up";
    const chip = [icon("search"), el("span", { class: "sw-clipped" }, label)];
    fill(this.#activity, el("span", { class: "sw-searching" }, chip));
  }

  #addResult(result) {
    this.results.push(result);
    if (result.type === "step-citations") this.hits.push(...result.items);
    const ofType = (type) => this.results.filter((found) => found.type === type);
    const itemsOf = (type) => ofType(type).flatMap((found) => found.items);
    const [tutorials, steps] = [itemsOf("tutorial-cards"), itemsOf("step-citations")];
    fill(
      this.#found,
      ofType("analytics-result").map(analytics),
      tutorials.length > 0 && cards(tutorials),
      steps.length > 0 && sourceChips(steps),
    );
  }
}

function typingIndicator() {
  return el("span", { class: "sw-typing", role: "img", "aria-label": "Writing" }, el("i"), el("i"), el("i"));
}
