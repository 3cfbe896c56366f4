// On every page: signing in and out, and how far the learner is with each listed tutorial.

import { forgetUser, send, signIn } from "../widgets/api.js";
import { showStatuses } from "./statuses.js";

document.querySelector('[data-action="sign-in"]')?.addEventListener("click", (event) => {
  // Unlike the link, this keeps the open step.
  event.preventDefault();
  signIn();
});

document
  .querySelector('[data-action="sign-out"]')
  ?.addEventListener("click", async ({ currentTarget: button }) => {
    const response = await send("POST", "/logout", {}).catch(() => null);
    if (!response?.ok && response?.status !== 401) {
      button.textContent = "Not signed out. Try again";
      return;
    }
    forgetUser();
    if (location.pathname.startsWith("/admin/")) location.assign("/");
    else location.reload();
  });

showStatuses();
