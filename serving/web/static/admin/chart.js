// A stacked bar chart, drawn at the width it is given so that its labels keep their size.

import { el, fill } from "../widgets/dom.js";

const HEIGHT = 240;
const MARGIN = { top: 10, bottom: 26, left: 56 };
const LABEL_WIDTH = 70;
const MAX_BAR_WIDTH = 44;
const COLOURS = 6;

/** Each series has a `name`, and `values` with one number for each of the `labels`. */
export function barChart({ title, labels, series, format }) {
  const plot = el("div", { class: "chart" });
  new ResizeObserver(() => fill(plot, draw(plot.clientWidth, title, labels, series, format))).observe(plot);
  const key = series.map(({ name }, index) => el("li", { class: colour(index) }, name));
  return [plot, el("ul", { class: "legend" }, key)];
}

function draw(width, title, labels, series, format) {
  const totals = labels.map((_, at) => series.reduce((sum, { values }) => sum + values[at], 0));
  const ticks = ticksUpTo(Math.max(...totals));
  const y = (value) => MARGIN.top + (1 - value / ticks.at(-1)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const slot = Math.max(width - MARGIN.left, 1) / labels.length;
  const barWidth = Math.min(slot * 0.72, MAX_BAR_WIDTH);
  const middle = (at) => MARGIN.left + slot * (at + 0.5);

  function bar(label, at) {
    let top = 0;
    return series.map(({ name, values }, index) => {
      top += values[at];
      const box = { x: middle(at) - barWidth / 2, y: y(top), width: barWidth, height: y(0) - y(values[at]) };
      return svg(
        "rect",
        { ...box, class: colour(index) },
        svg("title", {}, `${label}, ${name}: ${format(values[at])}`),
      );
    });
  }

  const grid = ticks.map((tick) => [
    svg("line", { x1: MARGIN.left, x2: width, y1: y(tick), y2: y(tick) }),
    svg("text", { x: MARGIN.left - 8, y: y(tick) + 4, "text-anchor": "end" }, format(tick)),
  ]);
  const every = Math.ceil(LABEL_WIDTH / slot);
  const captions = labels.flatMap((label, at) => {
    const x = Math.min(middle(at), width - 20);
    return (labels.length - 1 - at) % every
      ? []
      : svg("text", { x, y: HEIGHT - 6, "text-anchor": "middle" }, label);
  });
  return svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": title },
    grid,
    labels.map(bar),
    captions,
  );
}

/** Round values from zero to just past `highest`. */
function ticksUpTo(highest) {
  if (!highest) return [0, 1];
  const unit = 10 ** Math.floor(Math.log10(highest / 4));
  const step = [1, 2, 5, 10].find((factor) => factor * unit * 5 >= highest) * unit;
  return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step);
}

function colour(index) {
  return `series-${index % COLOURS}`;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}
