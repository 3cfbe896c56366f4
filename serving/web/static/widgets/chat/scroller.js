// The scrolling part of the panel.

import { el } from "../dom.js";

const SLACK_PX = 24;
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
   * Makes room for a growing reply until its start nears the top, since models write faster than people
   * read. A learner who has scrolled up is left there.
   */
  follow(reply) {
    const { scrollTop, clientHeight, scrollHeight } = this.element;
    if (scrollTop < Math.min(this.#leftAt, scrollHeight - clientHeight) - SLACK_PX) return;
    const fromTop = reply.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
    if (fromTop > ROOM_FOR_QUESTION_PX) this.#moveTo(scrollTop + fromTop - ROOM_FOR_QUESTION_PX);
  }

  #moveTo(top) {
    this.element.scrollTop = top;
    this.#leftAt = this.element.scrollTop;
  }
}
