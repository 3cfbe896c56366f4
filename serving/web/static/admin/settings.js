import { el } from "../widgets/dom.js";
import { button, change, field, form, load, outcome, panel, screen, show } from "./screen.js";

const PATH = "/admin/ChatSettings";
const toggle = { type: "checkbox", role: "switch" };
const text = (maxlength, more) => ({ type: "text", maxlength, ...more });
const number = (min, max, more) => ({ type: "number", min, max, ...more });

// Each setting's name, label, input and hint.
const SECTIONS = {
  Features: [
    ["enabled", "Chat", toggle, "Shows the assistant on every page."],
    ["ragEnabled", "Cite steps", toggle, "Replies draw on the steps that match the question."],
    ["validateAnswerEnabled", "Grade answers", toggle, "A model judges free-text answers."],
    ["codeCheckEnabled", "Check code", toggle, "A model reviews code against the step’s goal."],
    ["branchingEnabled", "Recommend branches", toggle, "The chat advises on branches and skips."],
    ["kgPathBetweenEnabled", "Learning paths", toggle, "The chat suggests what to learn next."],
  ],
  "Chat model": [
    ["modelName", "Model", text(100), "Leave empty for the provider’s default."],
    ["deploymentId", "Deployment", text(100), "Needed for Azure and SAP AI Core."],
    [
      "temperature",
      "Temperature",
      number(0, 1, { step: "any" }),
      "From 0 to 1. Leave empty for the model’s own.",
    ],
    ["maxTokens", "Longest reply, in tokens", number(1), "Leave empty for the default."],
  ],
  "Limits and banner": [
    [
      "maxRequestsPerUser",
      "Chats per user",
      number(0, null, { required: true }),
      "In any 24 hours. 0 admits nobody.",
    ],
    ["dailyTokenBudget", "Tokens per day", number(0), "Chat and grading together. Leave empty for no cap."],
    ["bannerText", "Banner", text(500), "Shown above every conversation."],
  ],
  Retrieval: [
    [
      "embeddingModel",
      "Embedding model",
      text(100, { required: true }),
      "A change applies with the next catalog.",
    ],
    ["embeddingDeploymentId", "Embedding deployment", text(100), "Only where the provider needs one."],
    ["embeddingTopK", "Steps per question", number(1, 10, { required: true }), "From 1 to 10."],
    [
      "embeddingMinScore",
      "Relevance floor",
      number(-1, 1, { step: "any" }),
      "A cosine. Leave empty for the model’s own.",
    ],
  ],
};

show(screen, async () => settingsForm(await load(PATH)));

function settingsForm(saved) {
  const inputs = [];
  const { line, run, say } = outcome();
  // Only what was changed is sent, so that two admins do not undo each other's work.
  const changes = () =>
    inputs
      .map((input) => [input.name, valueOf(input)])
      .filter(([name, value]) => value !== (saved[name] === "" ? null : saved[name]));

  function control([name, label, attributes, hint]) {
    const input = el("input", { name, ...attributes });
    inputs.push(input);
    return field(label, input, hint);
  }

  function showSaved() {
    for (const input of inputs)
      input[input.type === "checkbox" ? "checked" : "value"] = saved[input.name] ?? "";
  }

  async function save() {
    saved = await change("PATCH", PATH, Object.fromEntries(changes()));
    showSaved();
    return "Saved.";
  }

  async function test() {
    if (changes().length) throw new Error("Save first: the test uses the saved settings.");
    const { ok, error } = await change("POST", `${PATH}/AdminService.testConnection`);
    if (!ok) throw new Error(typeof error === "string" ? error : JSON.stringify(error));
    return "The model answered.";
  }

  const sections = Object.entries(SECTIONS).map(([title, rows]) =>
    panel(title, el("div", { class: "fields" }, rows.map(control))),
  );
  const actions = [
    el("button", { class: "button button-primary" }, "Save"),
    button("Test connection", () => run(test)),
    line,
  ];
  showSaved();
  const oninput = () => say(changes().length ? "Not saved yet." : "", "plain");
  return form({ oninput }, () => run(save), sections, el("div", { class: "button-row save-bar" }, actions));
}

function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  if (!input.value.trim()) return null;
  return input.type === "number" ? input.valueAsNumber : input.value.trim();
}
