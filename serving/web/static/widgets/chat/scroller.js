// The scrolling part of the panel.

import { el } from "../dom.js";

const SLACK_PX = 48;
const ROOM_FOR_QUESTION_PX = 72;

export class Scroller {
  #leftAt = 0;

  constructor(...content) {
    const attributes = { class: "sw-scroller", tabindex: 0, role: "region", "aria-label": "Conversation" };
    this.element = el("div", attributes, content);
  }

  toEnd() {
    this.#moveTo(this.element.scrollHeight);
  }

  /**
   * Keeps the newest words of a growing reply in view, unless the learner has scrolled up to read.
   * Cards and sources below the text are shown only as far as the text stays in view too.
   */
  follow(reply) {
    const { scrollTop, clientHeight, scrollHeight } = this.element;
    if (scrollTop < Math.min(this.#leftAt, scrollHeight - clientHeight) - SLACK_PX) return;
    const origin = this.element.getBoundingClientRect().top - scrollTop;
    const start = reply.element.getBoundingClientRect().top - origin;
    const newest = reply.text.getBoundingClientRect().bottom - origin;
    this.#moveTo(Math.max(scrollTop, start - ROOM_FOR_QUESTION_PX, newest + SLACK_PX - clientHeight));
  }

  #moveTo(top) {
    this.element.scrollTop = top;
    this.#leftAt = this.element.scrollTop;
  }
}
