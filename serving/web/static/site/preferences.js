// The form for learning preferences, which recommendations depend on.

import { send } from "../widgets/api.js";
import { ofLearner } from "./learner.js";

/** `recommend` refreshes the page's recommendations. */
export async function setUpPreferences(recommend) {
  const form = document.getElementById("preferences");
  const saved = form && (await ofLearner("/api/learningPreferences"));
  if (!saved) return;
  const fields = [...form.querySelectorAll("select")];
  const status = form.querySelector('[role="status"]');
  for (const field of fields) field.value = saved[field.name] ?? "";
  form.hidden = false;
  form.addEventListener("change", async () => {
    const chosen = Object.fromEntries(fields.map((field) => [field.name, field.value || null]));
    const response = await send("POST", "/api/setLearningPreferences", chosen).catch(() => null);
    if (response?.ok) await recommend();
    status.textContent = response?.ok ? "Saved." : "That could not be saved. Try again.";
  });
}
