// Option tabs. Whoever picks "Windows" once wants it in every step, and in the next tutorial too.

import { local } from "../widgets/storage.js";
import { makeTabs } from "./tabs.js";

const KEY = "stepwise.options";
const REMEMBERED = 20;

export function setUpOptions(root) {
  let liked = [local.get(KEY)].flat().filter(Boolean);
  const sets = [...root.querySelectorAll(".tabs:not(.branch-point)")].map((container) => {
    const tabs = makeTabs(container, "Options", (index) => {
      const label = labelsOf(tabs)[index];
      liked = [label, ...liked.filter((other) => other !== label)].slice(0, REMEMBERED);
      local.set(KEY, liked);
      sets.filter((other) => other !== tabs).forEach(showLiked);
    });
    return tabs;
  });

  function showLiked(tabs) {
    const labels = labelsOf(tabs);
    const label = liked.find((each) => labels.includes(each));
    if (label) tabs.select(labels.indexOf(label));
  }

  sets.forEach(showLiked);
}

function labelsOf(tabs) {
  return tabs.buttons.map((button) => button.textContent.trim().toLowerCase());
}
