// Decides whether there is a chat panel, and gives pages a way to drive it.

import { forgetUser, getJson, pageSaysSignedOut } from "../api.js";
import { cached, keys } from "../storage.js";

/** Returns the script API. Its calls wait for the configuration, and do nothing while chat is off. */
export function startChat(styled) {
  if (pageSaysSignedOut()) forgetUser();
  const ready = createPanel(styled);
  const open = async (request) => (await ready)?.open(request);
  return {
    open: () => open(),
    openWithMessage: (text) => open({ draft: String(text ?? ""), send: true }),
    openWithPrefill: (text) => open({ draft: String(text ?? "") }),
    openWithStepContext: ({ slug, n, heading } = {}) => open({ step: { slug, n: Number(n), heading } }),
  };
}

async function createPanel(styled) {
  const config = await cached(keys.config, () => getJson("/api/ChatConfig")).catch(() => null);
  if (!config?.enabled) return null;
  const [{ Panel }] = await Promise.all([import("./panel.js"), styled]);
  const panel = new Panel(config);
  panel.resume();
  return panel;
}
