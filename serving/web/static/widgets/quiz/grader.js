// Asks the server for a verdict, and words whatever comes back instead of one.

import { send } from "../api.js";
import { afterWait, button } from "../controls.js";
import { el } from "../dom.js";
import { pageSlug } from "../page.js";

const VERDICTS = ["pass", "partial", "fail"];
const TROUBLES = {
  signedOut: "Sign in to have this checked. What you typed is kept.",
  unavailable: "Checking is temporarily unavailable. You can carry on, or try again later.",
  rateLimit: "Too many attempts for now.",
  tooLong: "That is too long to check. Shorten it and try again.",
  network: "The connection failed, so this was not checked. Check your network and try again.",
  other: "Something went wrong, so this was not checked. Please try again.",
};
const TROUBLE_OF_STATUS = { 401: "signedOut", 413: "tooLong", 429: "rateLimit", 503: "unavailable" };
const TROUBLE_OF_CODE = { too_long: "tooLong" };
// Longer than the server waits for a model, so this only ends requests that were lost on the way.
const PATIENCE_MS = 180_000;

/** Resolves to the server's verdict, or to `{verdict: "error", trouble, message}`. */
export async function grade(path, submission) {
  const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await send("POST", path, { tutorialSlug: pageSlug(), ...submission }, options).catch(
    (error) => (error.status ? new Response(null, { status: error.status }) : null),
  );
  if (!response) return troubled("network");
  const body = await response.json().catch(() => null);
  if (response.ok && VERDICTS.includes(body?.verdict)) return body;
  if (response.ok && body?.verdict === "error") return troubled("unavailable");
  const result = troubled(TROUBLE_OF_STATUS[response.status] ?? TROUBLE_OF_CODE[body?.error] ?? "other");
  if (result.trouble === "rateLimit") result.message += ` Try again ${afterWait(body?.retryAfter)}.`;
  return result;
}

/** Lets a learner ask for a review of their latest verdict there. No `questionId` means the code check. */
export function flagControl(stepNumber, questionId) {
  const outcome = el("span", { tabindex: -1 });
  const flagButton = button("Disagree? Ask for a review", flag, "sw-link-button");
  async function flag() {
    const body = { tutorialSlug: pageSlug(), stepNumber, questionId };
    const response = await send("POST", "/api/flagVerdict", body).catch(() => null);
    outcome.textContent = response?.ok
      ? "Flagged for review. If it is accepted, this step will show as passed."
      : " That did not go through.";
    outcome.focus();
    if (response?.ok) flagButton.remove();
  }
  return el("p", { class: "sw-fine" }, flagButton, outcome);
}

function troubled(trouble) {
  return { verdict: "error", trouble, message: TROUBLES[trouble] };
}
