// Web storage as JSON. It may be blocked, full or hold anything, and none of that may break a page.

function store(area) {
  function attempt(action) {
    try {
      return action(window[area]);
    } catch {
      return null;
    }
  }
  return {
    get: (key) => attempt((storage) => JSON.parse(storage.getItem(key))),
    set: (key, value) => attempt((storage) => storage.setItem(key, JSON.stringify(value))),
    remove: (key) => attempt((storage) => storage.removeItem(key)),
  };
}

export const session = store("sessionStorage");
export const local = store("localStorage");

export const keys = {
  config: "joule.config.v1",
  user: "joule.user.v1",
  history: "joule.history",
  resume: "joule.resume",
};

const FRESH_MS = 60_000;

/** The value kept under `key` within the last minute, or else what `load` gives. Null is never kept. */
export async function cached(key, load) {
  const entry = session.get(key);
  if (entry?.value && Math.abs(Date.now() - entry.ts) < FRESH_MS) return entry.value;
  return remember(key, await load());
}

export function remember(key, value) {
  if (value) session.set(key, { ts: Date.now(), value });
  else session.remove(key);
  return value;
}
