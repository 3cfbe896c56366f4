"""Scoring the grader on answers that people have already marked."""

import asyncio
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from msgspec import Struct

from core.catalog.records import AnswerSpec
from core.grading.exercises import answer_case
from core.grading.feedback import VERDICTS, Verdict
from core.grading.judge import Judgement, judge
from core.grading.leaks import REDACTED
from core.grading.prompts import ANSWER_PROMPT
from core.grading.rules import follows_literal_rule
from core.ledger.columns import now
from core.models.chat import ChatModel
from core.models.meter import Meter, Purpose
from core.pricing import Prices

Pair = tuple[Verdict, Verdict]


class MarkedAnswer(Struct, frozen=True):
    """`grader_labels` are the marks that two people gave before they were merged into `label`."""

    question: str
    reference: str
    answer: str
    label: Verdict
    grader_labels: Pair | None = None


@dataclass(frozen=True)
class _Result:
    verdict: Verdict | None
    judgement: Judgement | None = None
    seconds: float = 0


async def score_grading(
    model: ChatModel, meter: Meter, prices: Prices, cases: Sequence[MarkedAnswer], concurrency: int
) -> dict[str, Any]:
    """A case that gets no verdict counts against the accuracy, and is left out of the kappa."""
    turns = asyncio.Semaphore(concurrency)

    async def in_turn(case: MarkedAnswer) -> _Result:
        async with turns:
            return await _grade(model, meter, case)

    results = await asyncio.gather(*map(in_turn, cases))
    cells = Counter[tuple[str, str]](
        (case.label, result.verdict or "error") for case, result in zip(cases, results, strict=True)
    )
    pairs = [
        (case.label, result.verdict) for case, result in zip(cases, results, strict=True) if result.verdict
    ]
    people = [case.grader_labels for case in cases if case.grader_labels]
    return {
        "model": model.name,
        "promptVersion": ANSWER_PROMPT.version,
        **_agreement(pairs, len(cases)),
        "errors": len(cases) - len(pairs),
        "confusion": {
            label: {given: cells[label, given] for given in (*VERDICTS, "error")} for label in VERDICTS
        },
        "humanAgreement": _agreement(people, len(people)) if people else None,
        **_spend(model.name, prices, results),
    }


def weighted_kappa(pairs: Sequence[Pair]) -> float | None:
    """Cohen's kappa with quadratic weights. None where chance alone would give full agreement."""
    rank = {verdict: position for position, verdict in enumerate(VERDICTS)}
    first, second = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    observed = len(pairs) * sum((rank[one] - rank[other]) ** 2 for one, other in pairs)
    by_chance = sum(
        first[one] * second[other] * (rank[one] - rank[other]) ** 2 for one in first for other in second
    )
    return round(1 - observed / by_chance, 3) if by_chance else None


async def _grade(model: ChatModel, meter: Meter, case: MarkedAnswer) -> _Result:
    if follows_literal_rule("text", case.reference, case.answer):
        return _Result("pass")
    spec = AnswerSpec(
        step_number=1,
        question_id="",
        question_text=case.question,
        correct_answer=case.reference,
        rule_type="text",
        ai_grading=True,
    )
    started = time.perf_counter()
    judgement = await judge(model, meter, answer_case(spec, case.answer), Purpose("evaluation", str(uuid4())))
    return _Result(
        judgement.feedback.verdict if judgement.feedback else None, judgement, time.perf_counter() - started
    )


def _agreement(pairs: Sequence[Pair], cases: int) -> dict[str, Any]:
    same = sum(one == other for one, other in pairs)
    return {"cases": cases, "accuracy": round(same / cases, 3), "weightedKappa": weighted_kappa(pairs)}


def _spend(model: str, prices: Prices, results: Sequence[_Result]) -> dict[str, Any]:
    calls = [result.judgement for result in results if result.judgement]
    seconds = [result.seconds for result in results if result.judgement]
    costs = [prices.cost(model, call.usage, now().date()) for call in calls]
    return {
        "modelCalls": len(calls),
        "redacted": sum(REDACTED in call.feedback.texts for call in calls if call.feedback),
        "medianMs": round(1000 * statistics.median(seconds)) if seconds else None,
        "promptTokens": sum(call.usage.prompt_tokens for call in calls),
        "completionTokens": sum(call.usage.completion_tokens for call in calls),
        "costUsd": None if None in costs else round(sum(filter(None, costs)), 6),
    }
