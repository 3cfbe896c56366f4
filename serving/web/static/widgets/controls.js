// Small pieces that the panel and the widgets share.

import { el } from "./dom.js";
import { icon } from "./icons.js";

export function button(label, onclick, kind = "sw-button") {
  return el("button", { type: "button", class: kind, onclick }, label);
}

export function iconButton(name, label, attributes) {
  const defaults = { type: "button", class: "sw-icon-button", "aria-label": label, title: label };
  return el("button", { ...defaults, ...attributes }, icon(name));
}

const TONE_ICONS = { good: "check", warn: "half", bad: "close", neutral: "info" };

export function notice(tone, ...content) {
  return el("div", { class: "sw-notice", "data-tone": tone }, icon(TONE_ICONS[tone]), el("div", {}, content));
}

/** Text for screen readers alone. */
export function spoken(text) {
  return el("span", { class: "sw-spoken" }, text);
}

/** Such as "in 5 minutes", rounded up so that nobody comes back too early. */
export function afterWait(seconds) {
  if (!(seconds > 0)) return "later";
  const [unit, size] = seconds < 60 ? ["second", 1] : seconds < 3600 ? ["minute", 60] : ["hour", 3600];
  return new Intl.RelativeTimeFormat("en").format(Math.ceil(seconds / size), unit);
}

export function utf8Length(text) {
  return new TextEncoder().encode(text).length;
}
