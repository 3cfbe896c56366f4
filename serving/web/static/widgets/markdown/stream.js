import { parseBlocks } from "./blocks.js";

// A half-arrived line can still join the block before it, as "2" does once it becomes "2. Next".
const BLOCKS_THAT_MAY_CHANGE = 2;

/** Shows Markdown that grows at its end. Settled blocks are left alone, so they keep selection and focus. */
export class MarkdownStream {
  #unsettled = "";
  #shown = [];

  constructor(container, options) {
    Object.assign(this, { container, options });
  }

  append(text) {
    this.#unsettled += text;
  }

  draw({ unfinished }) {
    const lines = this.#unsettled.split(/\r?\n/);
    const blocks = parseBlocks(lines, { ...this.options, unfinished });
    this.#shown.forEach((node) => node.remove());
    blocks.forEach((block) => this.container.append(block.node));
    const open = blocks.slice(-BLOCKS_THAT_MAY_CHANGE);
    this.#shown = open.map((block) => block.node);
    this.#unsettled = lines.slice(open[0]?.start).join("\n");
  }
}
