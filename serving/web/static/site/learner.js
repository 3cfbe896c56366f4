// What the server knows of the learner. A page works without it, so a failure is only an absence.

import { getJson, getUser, pageSaysSignedOut } from "../widgets/api.js";

export async function isSignedIn() {
  return !pageSaysSignedOut() && Boolean(await getUser().catch(() => null));
}

/** Resolves to null if nobody is signed in or the request fails. */
export async function ofLearner(path, parameters) {
  const query = parameters ? `?${new URLSearchParams(parameters)}` : "";
  return (await isSignedIn()) ? getJson(path + query).catch(() => null) : null;
}
