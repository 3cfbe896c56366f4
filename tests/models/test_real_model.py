import json

import pytest

from core.models.chat import ChatRequest, ToolSpec
from tests.support.real_model import real_model

VERDICTS = ["pass", "partial", "fail"]
SENTENCE = {"type": "string", "maxLength": 200}
FIELDS = {"verdict": {"type": "string", "enum": VERDICTS}, "summary": SENTENCE, "hint": SENTENCE}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS), "additionalProperties": False}


@pytest.fixture(scope="module")
def environment():
    with real_model() as environment:
        yield environment


def test_llama_cpp_streams_text_and_reports_usage(connect, environment):
    caller = connect(environment)
    reply = caller.stream(ChatRequest(caller.question.messages, temperature=0, max_tokens=8))
    assert reply.text and reply.usage.prompt_tokens > 0 and 0 < reply.usage.completion_tokens <= 8


def test_llama_cpp_takes_one_turn_straight_after_another(connect, environment):
    caller = connect(environment)
    request = ChatRequest(caller.question.messages, max_tokens=1)
    assert all(caller.stream(request).finish_reason for _ in range(6))


def test_llama_cpp_fills_a_verdict(connect, environment):
    task = "Grade this. Question: What does git add do? Reference: It stages changes. Answer: stages files"
    request = ChatRequest([{"role": "user", "content": task}], temperature=0, max_tokens=300)
    reply = connect(environment).fill(request, ToolSpec("submitVerdict", "Give the verdict.", SCHEMA))
    verdict = json.loads(reply.tool_calls[0].arguments if reply.tool_calls else reply.text)
    assert set(verdict) == set(FIELDS) and verdict["verdict"] in VERDICTS
