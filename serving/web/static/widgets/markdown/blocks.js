// Block Markdown to DOM nodes. Each line is read once for each level of nesting, and nesting is bounded.

import { button } from "../controls.js";
import { el } from "../dom.js";
import { renderInline } from "./inline.js";

const MAX_DEPTH = 8;
const MAX_COLUMNS = 32;

const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]*)/;
const HEADING = /^ {0,3}(#{1,6})(?: |$)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)(?:[-*+]|(\d{1,9})[.)])(?: +|$)/;
const DIVIDER_CELL = /^:?-+:?$/;

/** Takes the options of `renderInline`. */
export function renderMarkdown(text, options = {}) {
  return parseBlocks(text.split(/\r?\n/), options).map((block) => block.node);
}

/** The top-level blocks, each with the index of the line that it starts on. */
export function parseBlocks(lines, options, depth = 0) {
  return new BlockParser(lines, options, depth).parse();
}

class BlockParser {
  constructor(lines, options, depth) {
    Object.assign(this, { lines, options, depth, index: 0 });
  }

  parse() {
    const blocks = [];
    for (this.skipBlank(); this.more; this.skipBlank()) {
      blocks.push({ start: this.index, node: (this.blockStartingHere() ?? this.paragraph).call(this) });
    }
    return blocks;
  }

  get line() {
    return this.lines[this.index];
  }

  get more() {
    return this.index < this.lines.length;
  }

  /** Only what touches the end of the text can be unfinished. */
  get optionsHere() {
    return { ...this.options, unfinished: this.options.unfinished && !this.more };
  }

  takeWhile(belongs) {
    const start = this.index;
    while (this.more && belongs(this.line)) this.index += 1;
    return this.lines.slice(start, this.index);
  }

  skipBlank() {
    this.takeWhile((line) => !line.trim());
  }

  blockStartingHere() {
    const mayNest = this.depth < MAX_DEPTH;
    if (FENCE.test(this.line)) return this.code;
    if (HEADING.test(this.line)) return this.heading;
    if (RULE.test(this.line)) return this.rule;
    if (mayNest && QUOTE.test(this.line)) return this.quote;
    if (mayNest && ITEM.test(this.line)) return this.list;
    return this.startsTable() ? this.table : null;
  }

  nested(lines) {
    return parseBlocks(lines, this.optionsHere, this.depth + 1).map((block) => block.node);
  }

  paragraph() {
    const lines = this.takeWhile((line) => line.trim() && !this.blockStartingHere());
    return el("p", {}, renderInline(lines.map((line) => line.trim()).join("\n"), this.optionsHere));
  }

  heading() {
    const [marks, hashes] = HEADING.exec(this.line);
    const title = this.lines[this.index++].slice(marks.length).trim();
    // The panel's own title is the level above.
    return el(hashes.length > 2 ? "h4" : "h3", {}, renderInline(title, this.optionsHere));
  }

  rule() {
    this.index += 1;
    return el("hr");
  }

  quote() {
    const lines = this.takeWhile((line) => QUOTE.test(line));
    return el("blockquote", {}, this.nested(lines.map((line) => line.replace(QUOTE, ""))));
  }

  code() {
    const [, indent, fence, language] = FENCE.exec(this.lines[this.index++]);
    const closes = (line) => line.trim().startsWith(fence) && /^(`+|~+)$/.test(line.trim());
    const lines = this.takeWhile((line) => !closes(line));
    if (this.optionsHere.unfinished && fence.startsWith(lines.at(-1)?.trim())) lines.pop();
    this.index += 1;
    return codeBlock(lines.map((line) => outdent(line, indent.length)).join("\n"), language);
  }

  list() {
    const [, indent, number] = ITEM.exec(this.line);
    const isSibling = (item) => item && !item[2] === !number && !RULE.test(this.line);
    const items = [];
    for (let item; this.more && isSibling((item = ITEM.exec(this.line)));) {
      const first = this.lines[this.index++].slice(item[0].length);
      // Models indent an item's content by two, three or four spaces, whatever its marker.
      const rest = this.takeWhile((line) => !line.trim() || indentOf(line) >= indent.length + 2);
      items.push(el("li", {}, this.nested([first, ...rest.map((line) => outdent(line, item[0].length))])));
    }
    return el(number ? "ol" : "ul", { start: number }, items);
  }

  startsTable() {
    if (!this.line.includes("|")) return false;
    const next = this.lines[this.index + 1] ?? "";
    const dividerIsComing = this.options.unfinished && this.index + 2 >= this.lines.length;
    if (dividerIsComing) return this.line.startsWith("|") && /^[\s|:-]*$/.test(next);
    return next.includes("|") && cellsOf(next).every((cell) => DIVIDER_CELL.test(cell));
  }

  table() {
    const [names, divider] = [cellsOf(this.line), cellsOf(this.lines[this.index + 1] ?? "")];
    this.index += 2;
    const body = this.takeWhile((line) => line.includes("|")).map(cellsOf);
    const { cite } = this.options;
    const cells = (row) => names.map((_, column) => renderInline(row[column] ?? "", { cite }));
    return dataTable(cells(names), body.map(cells), (column) => /^-+:$/.test(divider[column]));
  }
}

/** A table that scrolls sideways, by keyboard too, instead of widening what holds it. */
export function dataTable(header, rows, isNumeric, caption = null) {
  const row = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell, column) => el(tag, { class: isNumeric(column) && "sw-number" }, cell)),
    );
  const table = el(
    "table",
    {},
    el("thead", {}, row("th", header)),
    el(
      "tbody",
      {},
      rows.map((cells) => row("td", cells)),
    ),
  );
  return el(
    "div",
    { class: "sw-table", tabindex: 0, role: "group", "aria-label": caption ?? "Table" },
    table,
  );
}

function codeBlock(code, language) {
  const copy = button("Copy", copyCode, "sw-link-button");
  async function copyCode() {
    try {
      await navigator.clipboard.writeText(code);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(pre);
      copy.textContent = "Selected";
    }
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  }
  const pre = el("pre", { tabindex: 0 }, el("code", {}, code));
  return el(
    "div",
    { class: "sw-code" },
    el("div", { class: "sw-code-bar" }, el("span", {}, language), copy),
    pre,
  );
}

function cellsOf(line) {
  const cells = line
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/, MAX_COLUMNS);
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}

function indentOf(line) {
  return line.startsWith("\t") ? 4 : line.search(/[^ ]|$/);
}

function outdent(line, width) {
  if (width && line.startsWith("\t")) return line.slice(1);
  return line.slice(Math.min(width, line.search(/[^ ]|$/)));
}
