// What the surrounding page says about itself.

export const page = document.documentElement.dataset;

/** The public steps of the open tutorial; none on other pages. */
export function publicSteps() {
  try {
    const data = JSON.parse(document.getElementById("tutorial-data").textContent);
    // Template engines that quote a string for a script element encode it a second time.
    return [...(typeof data === "string" ? JSON.parse(data) : data)];
  } catch {
    return [];
  }
}

export function pageSlug() {
  return (page.pageSlug ?? "").trim().toLowerCase();
}

export function stepElement(number) {
  return document.querySelector(`.tutorial-step[data-step="${Number(number)}"]`);
}

/** Expands the step that a fragment such as `#step-3` names, and returns it. */
export function revealStep(hash) {
  const step = document.getElementById(hash.slice(1));
  if (!step?.matches(".tutorial-step")) return null;
  if (step.open === false) {
    step.open = true;
    step.scrollIntoView();
  }
  return step;
}
