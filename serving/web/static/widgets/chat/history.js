// The conversation, which lives in this tab alone.

import { utf8Length } from "../controls.js";
import { keys, session } from "../storage.js";

const MAX_BODY_BYTES = 64 * 1024;
const MAX_KEPT = 100;

/** Each message is `{role, content}`; a reply also has the `results` frames that came with it. */
export function loadHistory() {
  const stored = session.get(keys.history);
  const isMessage = (entry) =>
    ["user", "assistant"].includes(entry?.role) && typeof entry.content === "string";
  return Array.isArray(stored) ? stored.filter(isMessage) : [];
}

export function saveHistory(messages) {
  session.set(keys.history, messages.slice(-MAX_KEPT));
}

/** The request with the newest messages that fit, or null if not even the last one does. */
export function requestBody(history, pageContext) {
  let room = MAX_BODY_BYTES - utf8Length(JSON.stringify({ messages: [], pageContext }));
  const messages = [];
  for (const { role, content } of history.slice(-MAX_KEPT).reverse()) {
    room -= utf8Length(JSON.stringify({ role, content })) + ",".length;
    if (room < 0) break;
    messages.push({ role, content });
  }
  // Some models refuse a conversation that opens with their own words.
  while (messages.at(-1)?.role === "assistant") messages.pop();
  return messages.length ? { messages: messages.reverse(), pageContext } : null;
}
