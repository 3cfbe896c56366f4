// Updates the results while the learner types and ticks. Without script, the same form is simply submitted.

import { showStatuses } from "./statuses.js";

const TYPING_PAUSE_MS = 200;
const form = document.getElementById("catalog");
let typing;
let request;

form.querySelector(".filters").open = matchMedia("(min-width: 56rem)").matches;
form.addEventListener("submit", (event) => {
  event.preventDefault();
  refresh();
});
form.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(refresh, target.type === "search" ? TYPING_PAUSE_MS : 0);
});

async function refresh() {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  const address = query.size ? `/?${query}` : "/";
  request?.abort();
  const { signal } = (request = new AbortController());
  try {
    const response = await fetch(address, { signal, redirect: "error" });
    show(new DOMParser().parseFromString(await response.text(), "text/html"));
    history.replaceState(null, "", address);
  } catch {
    // Going there shows what is wrong, or leads to the login.
    if (!signal.aborted) location.assign(address);
  }
}

function show(page) {
  const focused = document.activeElement.matches("[data-facet]") && document.activeElement;
  const showsMore = form.querySelector(".more")?.open;
  for (const id of ["facets", "result-count", "clear", "results"]) {
    document.getElementById(id).replaceChildren(...page.getElementById(id).childNodes);
  }
  document.title = page.title;
  form.querySelector(".more")?.toggleAttribute("open", Boolean(showsMore));
  if (focused) form.querySelector(`[name="${focused.name}"][value="${CSS.escape(focused.value)}"]`)?.focus();
  showStatuses();
}
