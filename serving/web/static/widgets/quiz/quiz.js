// A step's questions, each judged separately: first those that the browser grades, then the server's.

import { spoken } from "../controls.js";
import { el } from "../dom.js";
import { stepElement } from "../page.js";
import { Card } from "./card.js";
import { flagControl, grade } from "./grader.js";
import { Question } from "./question.js";
import { isCorrect } from "./rules.js";

const STORED = "Answers are stored with your account, and may be judged by AI and reviewed by an admin.";
const NOT_STORED = "Checked in your browser. Your answers are not sent or stored.";

export class Quiz {
  #ungradable = new Set();

  constructor({ number, validation }, gate) {
    Object.assign(this, { stepNumber: number, gate });
    this.questions = validation.map((spec) => new Question(spec, number));
    this.needsServer = this.questions.some((question) => question.onServer);
    this.card = new Card({
      part: "quiz",
      stepNumber: number,
      title: "Check your understanding",
      action: this.questions.length > 1 ? "Check answers" : "Check answer",
      stored: this.needsServer ? STORED : NOT_STORED,
      fields: this.questions,
      onSubmit: () => this.#check(),
    });
    if (gate.passedEarlier("quiz")) {
      this.card.showEarlierPass();
      this.#signal();
    }
  }

  /** `questionIds` have passed on the server, perhaps on another device or by an admin's override. */
  learnOfPasses(questionIds) {
    if (["checking", "correct"].includes(this.card.state)) return;
    const news = this.#toAsk().filter((question) => questionIds.includes(question.spec.id));
    for (const question of news) {
      question.mark("pass", { label: "Passed" });
      question.lock(true);
    }
    if (news.length && this.questions.every((question) => question.status === "pass")) this.#succeed();
  }

  async #check() {
    const troubles = this.#gradeLocally() ? await this.#gradeOnServer() : [];
    const blocking = troubles.find(({ trouble }) => trouble === "unavailable" || trouble === "signedOut");
    const wrong = this.questions.filter(({ status }) => status === "fail" || status === "partial");
    this.gate.excuse("quiz", blocking?.trouble === "unavailable");
    if (blocking?.trouble === "unavailable") {
      // Nothing is marked wrong while grading is down, but feedback that did come is still of use.
      wrong.forEach((question) =>
        question.mark("pending", { ...question.feedback, label: "Not passed yet" }),
      );
    }
    if (blocking) this.card.showTrouble(blocking);
    else if (wrong.length) this.#showWrong(wrong);
    else if (troubles.length) this.card.showTrouble(troubles[0]);
    else this.#succeed();
  }

  #gradeLocally() {
    const locals = this.questions.filter((question) => !question.onServer);
    for (const question of locals) {
      if (!question.answer) question.mark("fail", { label: "No answer", hint: question.blankHint });
      else question.mark(isCorrect(question.spec, question.value) ? "pass" : "fail");
    }
    this.#toAsk().forEach((question) => question.mark("pending"));
    return locals.every((question) => question.status === "pass");
  }

  /** Returns the results that were no verdict. */
  async #gradeOnServer() {
    this.card.show("checking");
    const troubles = [];
    for (const question of this.#toAsk()) {
      const result = await this.#ask(question);
      if (result.trouble) troubles.push(result);
      if (result.trouble === "unavailable") this.#ungradable.add(question);
      if (result.trouble === "unavailable" || result.trouble === "signedOut") break;
    }
    return troubles;
  }

  async #ask(question) {
    if (!question.answer) {
      question.mark("fail", { label: "No answer", hint: question.blankHint });
      return {};
    }
    question.mark("pending", { label: "Checking…" });
    const [stepNumber, questionId] = [this.stepNumber, question.spec.id];
    const result = await grade("/api/validate-answer", {
      stepNumber,
      questionId,
      submittedAnswer: question.answer,
    });
    const { verdict, summary, hint, trouble, message } = result;
    if (verdict === "pass") question.mark(verdict, { summary });
    else if (!trouble) question.mark(verdict, { summary, hint }, flagControl(stepNumber, questionId));
    else question.mark("error", { summary: this.#needsOwnMessage(trouble) && message });
    return result;
  }

  /** The step's notice tells of one trouble only, and these can differ from question to question. */
  #needsOwnMessage(trouble) {
    return this.questions.length > 1 && trouble !== "unavailable" && trouble !== "signedOut";
  }

  /** One that could not be graded goes last next time, or it would hide the others for good. */
  #toAsk() {
    const open = this.questions.filter((question) => question.onServer && question.status !== "pass");
    return open.sort((a, b) => this.#ungradable.has(a) - this.#ungradable.has(b));
  }

  #showWrong(wrong) {
    const hint = wrong.find((question) => question.onServer && question.feedback.hint)?.feedback.hint;
    const passed = this.questions.filter((question) => question.status === "pass").length;
    const score = this.questions.length > 1 ? ` ${passed} of ${this.questions.length} passed so far.` : "";
    if (hint)
      this.card.show(
        "partial",
        el("p", {}, `Not there yet.${score} Follow the hint and try again.`),
        spoken(hint),
      );
    else
      this.card.show(
        "incorrect",
        el("p", {}, `That is not right yet.${score} Have another look and try again.`),
      );
  }

  #succeed() {
    this.card.show("correct", el("p", {}, "Well done, that is right."));
    this.gate.rememberPass("quiz");
    this.#signal();
  }

  #signal() {
    document.dispatchEvent(new CustomEvent("step-validated", { detail: { stepNumber: this.stepNumber } }));
    stepElement(this.stepNumber)?.setAttribute("data-validated", "true");
  }
}
