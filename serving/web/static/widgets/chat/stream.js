// One chat request, as a sequence of frames.

import { send } from "../api.js";
import { afterWait } from "../controls.js";

const FAILURES = {
  signedOut: { message: "Sign in to carry on." },
  limit: { message: "You have reached your daily limit of messages." },
  unavailable: { message: "The assistant is unavailable right now. Please come back later." },
  filtered: { message: "Sorry, I cannot help with that. Try asking in another way." },
  network: { message: "The connection failed. Check your network and try again.", retryable: true },
  other: { message: "Something went wrong before the answer was finished.", retryable: true },
};
const KIND_OF_STATUS = { 401: "signedOut", 429: "limit", 503: "unavailable" };

export function failure(kind, overrides = {}) {
  return { type: "failure", kind, ...FAILURES[kind], ...overrides };
}

/** Ends with exactly one `done` or `failure` frame, unless `signal` abandons it first. */
export async function* chatFrames(body, signal) {
  try {
    const response = await send("POST", "/chat/stream", body, { signal });
    if (!response.ok) return yield await refusal(response);
    for await (const frame of parseFrames(response.body)) {
      signal.throwIfAborted();
      if (frame.type === "error") return yield streamFailure(frame);
      yield frame;
      if (frame.type === "done") return;
    }
  } catch {
    // A lost connection throws or just ends the stream; both are reported below.
  }
  if (!signal.aborted) yield failure("network");
}

async function refusal(response) {
  const refused = failure(KIND_OF_STATUS[response.status] ?? "other");
  if (refused.kind !== "limit") return refused;
  const body = await response.json().catch(() => null);
  return { ...refused, message: `${refused.message} You can ask again ${afterWait(body?.retryAfter)}.` };
}

function streamFailure({ reason, retryable }) {
  return reason === "content_filter" ? failure("filtered") : failure("other", { retryable });
}

async function* parseFrames(stream) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    yield* lines.map(frameOf).filter((frame) => typeof frame?.type === "string" && frame.type !== "failure");
  }
}

function frameOf(line) {
  try {
    return line.startsWith("data:") ? JSON.parse(line.slice("data:".length)) : null;
  } catch {
    return null;
  }
}
