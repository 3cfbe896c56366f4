// One graded submission, with the form that overrules its verdict.

import { el, fill } from "../widgets/dom.js";
import { count, moment } from "./format.js";
import { badge, change, field, form, outcome, select, tutorialLink } from "./screen.js";

const TONES = { pass: "good", partial: "warn", fail: "bad" };

export function submissionCard(submission, onOverride) {
  const marks = el("span", { class: "button-row" }, verdictMarks(submission));
  const heading = el("h3", {}, tutorialLink(submission.tutorialSlug, submission.stepNumber));

  function overridden(verdict) {
    fill(marks, verdictMarks({ ...submission, overrideVerdict: verdict }));
    onOverride();
  }

  return el(
    "article",
    { class: "panel submission" },
    el("header", {}, heading, marks),
    el("p", { class: "hint" }, origin(submission)),
    el("dl", { class: "pairs" }, texts(submission)),
    el("details", { class: "more" }, el("summary", {}, "Override"), overrideForm(submission, overridden)),
  );
}

function verdictMarks({ verdict, errorReason, flaggedAt, overrideVerdict }) {
  return [
    flaggedAt && badge("Flagged by the learner", "accent"),
    badge(
      errorReason ? `${verdict}: ${errorReason}` : verdict,
      overrideVerdict ? "plain" : (TONES[verdict] ?? "plain"),
    ),
    overrideVerdict &&
      badge(
        `${overrideVerdict === verdict ? "confirmed as" : "overridden to"} ${overrideVerdict}`,
        TONES[overrideVerdict],
      ),
  ];
}

function origin({ user_ID, createdAt, gradedBy, modelName, promptTokens, completionTokens }) {
  const tokens = (promptTokens ?? 0) + (completionTokens ?? 0);
  const grader = tokens
    ? `${modelName}, ${count(tokens)} tokens`
    : gradedBy && `graded by: ${gradedBy.replace(/[-_]/g, " ")}`;
  return [user_ID, moment(createdAt), grader].filter(Boolean).join(" · ");
}

function texts(submission) {
  const { submittedCode, submittedAnswer, summary, hint, correctAspects, suggestions } = submission;
  const entries = {
    Question: submission.questionText,
    Reference: submission.correctAnswer,
    Answer: submittedAnswer && el("strong", {}, submittedAnswer),
    Code: submittedCode && el("pre", { tabindex: 0 }, submittedCode),
    Feedback: [summary, hint, correctAspects, suggestions].flat().filter(Boolean).join("\n"),
  };
  const shown = Object.entries(entries).filter(([, value]) => value);
  return shown.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
}

function overrideForm(submission, overridden) {
  const { line, run } = outcome();
  const verdict = select({ name: "verdict" }, [
    ["pass", "Pass"],
    ["partial", "Partial"],
    ["fail", "Fail"],
  ]);
  verdict.value = submission.overrideVerdict ?? (submission.verdict === "pass" ? "fail" : "pass");

  async function save(typed) {
    const body = Object.fromEntries(Object.entries(typed).filter(([, value]) => value.trim()));
    await change("POST", `/admin/submissions/${encodeURIComponent(submission.ID)}/override`, body);
    overridden(body.verdict);
    return "Saved. The same answer gets this verdict from now on.";
  }

  return form(
    {},
    (typed) => run(() => save(typed)),
    el(
      "div",
      { class: "toolbar" },
      field("New verdict", verdict),
      field("Feedback (optional)", el("input", { name: "summary", maxlength: 300 })),
      field("Hint (optional)", el("input", { name: "hint", maxlength: 250 })),
    ),
    el(
      "div",
      { class: "button-row" },
      el("button", { class: "button button-primary" }, "Save override"),
      line,
    ),
  );
}
