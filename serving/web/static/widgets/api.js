// Talks to the Stepwise server that served this file, which need not be the page's own.

import { cached, keys, session } from "./storage.js";

const BASE = import.meta.url.slice(0, import.meta.url.lastIndexOf("/static/"));
const CSRF = "x-csrf-token";

let csrfToken = null;
let userRequest = null;

export function apiUrl(path) {
  return BASE + path;
}

/** Rejects unless the answer is a success; the error then has the `status`. */
export async function getJson(path) {
  return jsonOf(await fetch(apiUrl(path), { credentials: "include" }));
}

/** The signed-in user, or null. Rejects if the server cannot say. */
export function getUser() {
  if (pageSaysSignedOut()) session.remove(keys.user);
  return cached(keys.user, askWhoIsSignedIn);
}

export function pageSaysSignedOut() {
  return document.documentElement.dataset.authenticated === "false";
}

/** A write, with `body` as JSON. Resolves to the Response, whatever its status. */
export async function send(method, path, body, { signal } = {}) {
  async function attempt() {
    if (!csrfToken) await askWhoIsSignedIn();
    const headers = { "content-type": "application/json", [CSRF]: csrfToken ?? "" };
    return fetch(apiUrl(path), {
      method,
      headers,
      signal,
      body: JSON.stringify(body),
      credentials: "include",
    });
  }
  let response = await attempt();
  if (response.status === 403 && response.headers.get(CSRF)?.toLowerCase() === "required") {
    csrfToken = null;
    response = await attempt();
  }
  if (response.status === 401) forgetUser();
  return response;
}

/** Leaves for the login, which returns to this address with `extraParams` added, at `hash` if given. */
export function signIn(extraParams = {}, hash = location.hash) {
  const here = new URL(location.href);
  for (const [name, value] of Object.entries(extraParams)) here.searchParams.set(name, value);
  here.hash = hash;
  const returnTo = here.origin === new URL(BASE).origin ? here.href.slice(here.origin.length) : here.href;
  session.remove(keys.user);
  location.assign(apiUrl(`/login?returnTo=${encodeURIComponent(returnTo)}`));
}

/** Drops what this tab knows of the user. Call it on signing out. */
export function forgetUser() {
  csrfToken = null;
  session.remove(keys.user);
  session.remove(keys.history);
}

function askWhoIsSignedIn() {
  userRequest ??= fetchUser().finally(() => (userRequest = null));
  return userRequest;
}

async function fetchUser() {
  const response = await fetch(apiUrl("/auth/user"), {
    credentials: "include",
    headers: { [CSRF]: "fetch" },
  });
  if (response.status === 401) {
    forgetUser();
    return null;
  }
  const user = await jsonOf(response);
  const previous = session.get(keys.user)?.value;
  if (previous && previous.id !== user.id) forgetUser();
  csrfToken = response.headers.get(CSRF);
  return user;
}

function jsonOf(response) {
  if (response.ok) return response.json();
  throw Object.assign(new Error(`The server answered ${response.status}.`), { status: response.status });
}
