// Reloads an author's preview when a file is saved, and keeps the steps open that were open.

import { getJson } from "../widgets/api.js";
import { session } from "../widgets/storage.js";
import { forgetPassedChecks } from "./progress.js";

const POLL_MS = 400;
const KEY = "stepwise.preview";
const shown = document.getElementById("preview").dataset.revision;
const steps = [...document.querySelectorAll(".tutorial-step")];

const place = session.get(KEY);
session.remove(KEY);
if (place) {
  for (const step of steps) step.open = place.open.includes(step.id);
  const hasError = document.querySelector(".problems-error");
  addEventListener("load", () => scrollTo({ top: hasError ? 0 : place.top, behavior: "instant" }));
}

async function poll() {
  const latest = await getJson("/preview/revision").catch(() => null);
  if (!latest?.settled || latest.revision === shown) return setTimeout(poll, POLL_MS);
  if (steps.length)
    session.set(KEY, { open: steps.filter((step) => step.open).map((step) => step.id), top: scrollY });
  forgetPassedChecks();
  history.scrollRestoration = "manual";
  location.reload();
}

poll();
