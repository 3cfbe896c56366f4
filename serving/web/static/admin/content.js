import { el, fill } from "../widgets/dom.js";
import { count, moment } from "./format.js";
import { badge, button, change, figures, load, outcome, panel, screen, show } from "./screen.js";

const REFRESH_MS = 5000;
const TONES = { succeeded: "good", failed: "bad", running: "accent" };
const statistics = el("div");
const { line, run } = outcome();

fill(
  screen,
  statistics,
  panel(
    "Seed embeddings",
    el(
      "p",
      { class: "hint" },
      "Asks the pipeline to read the sources and embed every step that is missing or stale. Unchanged steps cost nothing. The run starts only while the schedules are running, as under ",
      el("code", {}, "stepwise up"),
      ".",
    ),
    el(
      "div",
      { class: "button-row" },
      button("Seed embeddings", () => run(seed), true),
      line,
    ),
  ),
).ariaBusy = "false";
refresh();
setInterval(() => document.hidden || refresh(), REFRESH_MS);

function refresh() {
  show(statistics, async () => describe(await load("/admin/embeddings/stats")));
}

async function seed() {
  const { activeSlugs } = await change("POST", "/admin/ChatSettings/AdminService.seedEmbeddings");
  return `Queued. Tutorials to check: ${count(activeSlugs)}.`;
}

function describe(stats) {
  const { lastRun } = stats;
  const runText = lastRun && [
    badge(lastRun.status, TONES[lastRun.status]),
    ` ${moment(lastRun.startedAt)}, started by: ${lastRun.initiator}`,
  ];
  return [
    figures(
      ["Tutorials", count(stats.slugs), `${count(stats.slugsWithEmbeddings)} fully embedded`],
      ["Steps", count(stats.totalSteps), `${count(stats.embeddedSteps)} embedded`],
      ["Missing", count(stats.missing), "steps without a vector"],
      ["Stale", count(stats.stale), "steps to embed again"],
    ),
    panel(
      "Publishing",
      el(
        "dl",
        { class: "pairs" },
        [
          el("dt", {}, "Catalog"),
          el("dd", {}, stats.activeManifest ? el("code", {}, stats.activeManifest) : "None yet"),
        ],
        [el("dt", {}, "Last run"), el("dd", {}, runText ?? "None yet")],
      ),
    ),
  ];
}
