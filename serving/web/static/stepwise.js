// The one script that a page needs: it adds the chat panel and mounts the quiz and code-check widgets.

import { apiUrl } from "./widgets/api.js";
import { startChat } from "./widgets/chat/start.js";
import { el } from "./widgets/dom.js";
import { revealStep } from "./widgets/page.js";
import { mountWidgets } from "./widgets/quiz/mount.js";

/** Resolves once the styles apply, or have failed to, so that nothing is shown unstyled first. */
function loadStyles() {
  const href = apiUrl("/static/stepwise.css");
  const links = [...document.querySelectorAll("link[rel=stylesheet]")];
  if (links.some((link) => link.href.split("?")[0] === href)) return Promise.resolve();
  return new Promise((resolve) => {
    document.head.append(el("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }));
  });
}

const styled = loadStyles();
window.joule = startChat(styled);
window.addEventListener("hashchange", () => revealStep(location.hash));
styled.then(() => {
  mountWidgets();
  revealStep(location.hash);
});
