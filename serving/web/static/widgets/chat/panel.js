// The trigger and the panel: opening, signing in, focus and scrolling.

import { getUser, signIn } from "../api.js";
import { button, iconButton, notice } from "../controls.js";
import { el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { page, revealStep } from "../page.js";
import { keys, session } from "../storage.js";
import { Composer } from "./composer.js";
import { pageContext, starters } from "./context.js";
import { Conversation } from "./conversation.js";
import { Scroller } from "./scroller.js";

// At this width the panel covers the page; stepwise.css has the same figure.
const narrow = matchMedia("(max-width: 640px)");

export class Panel {
  name = page.assistantName?.trim() || "Joule";
  #user = null;
  #step = null;
  #opener = null;
  #welcome = el("div", { class: "sw-welcome" });
  #status = el("div", { class: "sw-spoken", role: "status" });
  #conversation = new Conversation(this);
  scroller = new Scroller(this.#welcome, this.#conversation.element);
  #composer = new Composer(this.name, {
    onAsk: (text) => this.#conversation.ask(text),
    onStop: () => this.#conversation.stop(),
  });

  constructor({ bannerText }) {
    this.trigger = this.#buildTrigger();
    this.dialog = this.#buildDialog(bannerText);
    document.body.append(this.trigger, this.dialog);
    narrow.addEventListener("change", () => this.dialog.open && this.#show());
    // A page that comes back from the browser's cache has missed whatever was said since.
    window.addEventListener("pageshow", (event) => event.persisted && this.#conversation.restore());
  }

  /** Carries on after the login, or after a link in the panel led to this page. */
  resume() {
    const left = session.get(keys.resume);
    session.remove(keys.resume);
    const address = new URL(location.href);
    if (address.searchParams.get("joule") === "open") {
      address.searchParams.delete("joule");
      history.replaceState(history.state, "", address);
      this.open({ ...left, afterLogin: Boolean(left) });
    } else if (left?.followedLink) {
      this.open({ unasked: true });
    }
  }

  async open({ draft, send, step, afterLogin, unasked } = {}) {
    // If the server cannot say who this is, the panel opens, and sending reports the trouble.
    const user = await getUser().catch(() => ({}));
    if (!user && unasked) return;
    // Coming back from the login still signed out, going there again would never end.
    if (!user && !afterLogin) return this.signIn({ draft, send, step });
    const sameUser = user && this.#user?.id === user.id;
    this.#user = user;
    if (step?.n) this.#step = step;
    if (!sameUser || !(this.dialog.open || this.#conversation.isStreaming)) this.#conversation.restore();
    if (!this.dialog.open) this.#opener = document.activeElement;
    this.refresh();
    this.#show({ takeFocus: !unasked });
    this.scroller.toEnd();
    if (typeof draft === "string") this.#composer.input.value = draft;
    if (send && user) this.#composer.submit();
  }

  close() {
    this.dialog.close();
    this.#setShown(false);
    const opener = this.#opener?.isConnected && this.#opener !== document.body ? this.#opener : this.trigger;
    opener.focus({ preventScroll: true });
  }

  /** `request` is what `open` is to be given on the way back. */
  signIn(request = {}) {
    session.set(keys.resume, request);
    signIn({ joule: "open" });
  }

  context() {
    return pageContext(this.#step);
  }

  refresh() {
    const { isEmpty, isStreaming } = this.#conversation;
    if (this.#welcome.contains(document.activeElement)) this.focusInput();
    fill(this.#welcome, isEmpty && (this.#user ? this.#greeting() : this.#signInNotice()));
    this.clearButton.hidden = isEmpty;
    this.#composer.showStop(isStreaming);
    this.#composer.showTopic(this.#step, () => this.#forgetStep());
  }

  /** The transcript is no live region, since it changes with every token; this one speaks at start and end. */
  announce(text) {
    this.#status.textContent = text;
  }

  focusInput() {
    this.#composer.input.focus();
  }

  #show({ takeFocus = true } = {}) {
    this.#setShown(true);
    this.dialog.close();
    if (narrow.matches) this.dialog.showModal();
    else this.dialog.open = true;
    if (takeFocus) this.focusInput();
  }

  #setShown(shown) {
    this.dialog.hidden = !shown;
    this.trigger.setAttribute("aria-expanded", shown);
  }

  #forgetStep() {
    this.#step = null;
    this.focusInput();
    this.refresh();
  }

  #clear() {
    this.focusInput();
    this.#conversation.clear();
    this.announce("The chat is cleared.");
  }

  #onKey(event) {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    this.close();
  }

  #onClick(event) {
    const link = event.target.closest("a[href]");
    if (!link || link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (narrow.matches) this.close();
    const withoutHash = (address) => address.split("#")[0];
    if (link.hash && withoutHash(link.href) === withoutHash(location.href)) revealStep(link.hash);
    else if (!narrow.matches) session.set(keys.resume, { followedLink: true });
  }

  #greeting() {
    const { givenName } = this.#user;
    const starter = (text) =>
      el(
        "li",
        {},
        button(text, () => this.#conversation.ask(text), "sw-starter"),
      );
    return [
      el("h3", {}, givenName ? `Hello, ${givenName}` : "Hello"),
      el("p", {}, `I am ${this.name}. How can I help?`),
      el("ul", { "aria-label": "Suggested questions" }, starters(this.#step).map(starter)),
    ];
  }

  #signInNotice() {
    const message = "You are not signed in. If you have just tried, your browser may be blocking the cookie.";
    return notice(
      "neutral",
      el("p", {}, message),
      button("Sign in", () => this.signIn(), "sw-link-button"),
    );
  }

  #buildTrigger() {
    const onclick = () => (this.dialog.open ? this.close() : this.open());
    const aria = { "aria-haspopup": "dialog", "aria-controls": "joule-panel", "aria-expanded": "false" };
    const attributes = { id: "joule-trigger", class: "sw sw-trigger", type: "button", onclick, ...aria };
    return el("button", attributes, icon("spark"), el("span", {}, `Ask ${this.name}`));
  }

  #buildDialog(bannerText) {
    this.clearButton = iconButton("clear", "Clear chat", { onclick: () => this.#clear() });
    const closeButton = iconButton("close", "Close", { onclick: () => this.close() });
    return el(
      "dialog",
      {
        id: "joule-panel",
        class: "sw sw-panel",
        hidden: true,
        lang: "en",
        "aria-label": `Chat with ${this.name}`,
        onclick: (event) => this.#onClick(event),
        // A phone's back gesture closes the dialog without asking.
        onclose: () => this.#setShown(this.dialog.open),
        onkeydown: (event) => this.#onKey(event),
      },
      el("div", { class: "sw-head" }, icon("spark"), el("h2", {}, this.name), this.clearButton, closeButton),
      bannerText ? el("p", { class: "sw-banner" }, bannerText) : null,
      this.scroller.element,
      this.#composer.element,
      this.#status,
    );
  }
}
