// Turns labelled sections into tabs. Without this script, all of them show, one after the other.

import { el } from "../widgets/dom.js";

const MOVES = {
  ArrowLeft: (index, count) => (index + count - 1) % count,
  ArrowRight: (index, count) => (index + 1) % count,
  Home: () => 0,
  End: (_, count) => count - 1,
};
let made = 0;

/** `onChoice` hears the index of each tab that the learner picks. */
export function makeTabs(container, label, onChoice) {
  const panels = [...container.querySelectorAll(":scope > .tab")];
  const buttons = panels.map((panel, index) => {
    const id = `tab-${++made}`;
    const heading = panel.querySelector(".tab-label");
    heading.remove();
    Object.assign(panel, { id: `${id}-panel`, role: "tabpanel", tabIndex: 0 });
    panel.setAttribute("aria-labelledby", id);
    const attributes = {
      type: "button",
      role: "tab",
      id,
      "aria-controls": panel.id,
      onclick: () => choose(index),
    };
    return el("button", attributes, [...heading.childNodes]);
  });

  function select(chosen) {
    for (const [index, button] of buttons.entries()) {
      button.ariaSelected = String(index === chosen);
      button.tabIndex = index === chosen ? 0 : -1;
      panels[index].hidden = index !== chosen;
    }
  }

  function choose(index) {
    // Other tab sets follow the choice, which must not move this one under the pointer.
    const top = container.getBoundingClientRect().top;
    select(index);
    onChoice(index);
    scrollBy({ top: container.getBoundingClientRect().top - top, behavior: "instant" });
  }

  function onkeydown(event) {
    if (!Object.hasOwn(MOVES, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = MOVES[event.key](buttons.indexOf(event.target), buttons.length);
    choose(index);
    buttons[index].focus();
  }

  container.prepend(el("div", { role: "tablist", "aria-label": label, onkeydown }, buttons));
  if (panels.length) select(0);
  return { buttons, panels, select };
}
