// Inline Markdown to DOM nodes, in one pass. HTML is text, and an image is only a link to it.

import { apiUrl } from "../api.js";
import { el } from "../dom.js";

// Openers past this depth are plain text, which bounds the work that each closer can cause.
const MAX_OPEN = 32;

const TOKEN = new RegExp(
  [
    /\\(?<escaped>[!-\/:-@\[-`\{-~])/,
    /(?<ticks>`+)/,
    /\[ ?(?<cited>[^\s\[\]#]{1,200} {0,3}#\d[^\[\]\n]{0,400})\](?!\()/,
    /(?<opener>!?\[)/,
    /\](?:\( ?(?<target>(?:[^\s()]|\([^\s()]*\))*)(?: "[^"\n]*")? ?\))?/,
    /<(?<bracketed>https?:\/\/[^\s<>]+)>/,
    /(?<bare>\bhttps?:\/\/[^\s<>\[\]()`*"]*[\w\/=])/,
    /(?<dunder>\b__[a-z]+__\b)/,
    /(?<run>\*+|_+|~+)/,
    /\n/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);
// One of the steps in `[slug #2]`, `[slug #2, #4]`, `[slug #2-4]` or `[slug #2; other #1]`.
const CITED_STEP = /(?:(?:^|[,;] ?)(?:([^\s#,;]+) *)?#|[-–]#?)(\d+) ?/gy;
const LONGEST_ADDRESS = 2000;
const LINK_SO_FAR = /\([^\s)]*$/y;
const WORD = /[\p{L}\p{N}]/u;

/**
 * `cite(slug, step)` makes the node for a `[slug #step]`; without it, that stays text.
 * With `unfinished`, whatever is still open at the end is shown as it will look once closed.
 */
export function renderInline(text, options = {}) {
  return new InlineParser(text, options).parse();
}

/** A link, or null for an address that could do anything but open a page or an email. */
export function safeLink(address, content, attributes = {}) {
  const base = address.startsWith("#") ? location.href : apiUrl("/");
  if (!address || !URL.canParse(address, base)) return null;
  const url = new URL(address, base);
  if (!["http:", "https:", "mailto:"].includes(url.protocol)) return null;
  const elsewhere = ![location.origin, new URL(base).origin].includes(url.origin);
  const opening = elsewhere ? { target: "_blank", rel: "noopener noreferrer", title: url.href } : {};
  return el("a", { href: url.href, ...opening, ...attributes }, content);
}

class InlineParser {
  constructor(text, { cite, unfinished = false }) {
    Object.assign(this, { text, cite, unfinished, position: 0 });
    // The output so far, then a frame for each `[` or emphasis run that awaits its closer.
    this.frames = [{ marker: "", nodes: [] }];
    this.nextTicks = pairBackticks(text);
  }

  parse() {
    while (this.position < this.text.length) {
      TOKEN.lastIndex = this.position;
      const token = TOKEN.exec(this.text);
      this.add(this.text.slice(this.position, token?.index));
      if (!token) break;
      this.position = TOKEN.lastIndex;
      this.take(token[0], token.groups, token.index);
    }
    while (this.unfinished && /^[*_~]/.test(this.top.marker)) this.wrap(Math.min(this.top.marker.length, 2));
    this.abandonAbove(0);
    return this.top.nodes;
  }

  get top() {
    return this.frames.at(-1);
  }

  add(node) {
    if (node) this.top.nodes.push(node);
  }

  take(source, { escaped, ticks, cited, opener, target, bracketed, bare, run }, start) {
    const address = bracketed ?? bare;
    if (escaped) this.add(escaped);
    else if (ticks) this.codeSpan(ticks, start);
    else if (cited) this.citations(source, cited);
    else if (opener) this.open(opener);
    else if (source[0] === "]") this.closeBracket(source, target);
    else if (address) this.add(safeLink(address, address) ?? source);
    else if (run) this.emphasis(run, start);
    // What is left is a line end, or a name like __init__, which is meant literally more often than not.
    else this.add(source === "\n" ? el("br") : source);
  }

  open(marker) {
    if (this.frames.length > MAX_OPEN) this.add(marker);
    else this.frames.push({ marker, nodes: [] });
  }

  /** Turns the frames above `index` back into the text that they were. */
  abandonAbove(index) {
    for (const { marker, nodes } of this.frames.splice(index + 1)) {
      this.add(marker);
      nodes.forEach((node) => this.add(node));
    }
  }

  codeSpan(ticks, start) {
    const end = this.nextTicks.get(start) ?? (this.unfinished ? this.text.length : null);
    if (end === null) return this.add(ticks);
    const code = this.text.slice(this.position, end).replaceAll("\n", " ");
    if (code) this.add(el("code", {}, code.replace(/^ (.+) $/s, "$1")));
    this.position = end + ticks.length;
  }

  citations(source, cited) {
    const steps = [...cited.matchAll(CITED_STEP)];
    if (!this.cite || steps.map((step) => step[0]).join("") !== cited) return this.add(source);
    let slug;
    for (const [, named, number] of steps) {
      if (slug) this.add(" ");
      slug = named?.toLowerCase() ?? slug;
      this.add(this.cite(slug, Number(number)));
    }
  }

  closeBracket(source, target) {
    const index = this.frames.findLastIndex((frame) => frame.marker.endsWith("["));
    if (index < 0) return this.add(source);
    if (target === undefined && !this.skipUnfinishedTarget()) {
      this.abandonAbove(index - 1);
      return this.add(source);
    }
    this.abandonAbove(index);
    const label = this.frames.pop().nodes.map((node) => (node.nodeName === "A" ? node.textContent : node));
    const link = safeLink(target ?? "", label.length ? label : target);
    (link ? [link] : label).forEach((node) => this.add(node));
  }

  skipUnfinishedTarget() {
    if (!this.unfinished || this.text.length - this.position > LONGEST_ADDRESS) return false;
    LINK_SO_FAR.lastIndex = this.position;
    if (!LINK_SO_FAR.test(this.text)) return false;
    this.position = this.text.length;
    return true;
  }

  emphasis(run, start) {
    // The run may be only half there, and the end of the text closes what is open anyway.
    if (this.unfinished && this.position === this.text.length) return;
    if (run.length > 3 || (run[0] === "~" && run.length !== 2)) return this.add(run);
    const [before, after] = [this.text[start - 1] ?? " ", this.text[this.position] ?? " "];
    const { opens, closes } = flanking(run[0], before, after);
    // In `**a*b*c**` the inner runs could do either, and must not close the outer one.
    const fits = ({ marker }) => marker[0] === run[0] && !(opens && marker.length + run.length === 3);
    let left = run.length;
    for (let index; closes && left && (index = this.frames.findLastIndex(fits)) > 0;) {
      this.abandonAbove(index);
      const size = Math.min(left, this.top.marker.length, 2);
      this.wrap(size);
      left -= size;
    }
    if (left && opens) this.open(run.slice(0, left));
    else this.add(run.slice(0, left));
  }

  /** Closes `size` characters of the top frame's marker. */
  wrap(size) {
    const { marker, nodes } = this.frames.pop();
    if (marker.length > size) this.open(marker.slice(size));
    this.add(el(marker[0] === "~" ? "del" : size === 2 ? "strong" : "em", {}, nodes));
  }
}

/** Whether a run of `mark` between these two characters can open emphasis, close it, or both. */
function flanking(mark, before, after) {
  const leans = (inner, outer) =>
    /\S/.test(inner) && (!WORD.test(outer) || (mark !== "_" && WORD.test(inner)));
  return { opens: leans(after, before), closes: leans(before, after) };
}

/** For each run of backticks, where the next run of the same length starts. */
function pairBackticks(text) {
  const [next, latest] = [new Map(), new Map()];
  for (const { 0: run, index } of text.matchAll(/`+/g)) {
    if (latest.has(run.length)) next.set(latest.get(run.length), index);
    latest.set(run.length, index);
  }
  return next;
}
