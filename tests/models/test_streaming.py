import asyncio
import json
import logging
import threading
import traceback

import anyio
import pytest

from core.models.chat import ChatRequest, ContentFiltered, Reply, Usage
from tests.support.provider import (
    API_KEY,
    ScriptedProvider,
    chunks,
    delta,
    event,
    filtered_prompt,
    http_error,
    respond,
    stall,
    text,
    tool_call,
    tool_calls,
)

STOP = delta(finish="stop")
IMPATIENT = {"STEPWISE_PROVIDER_FIRST_BYTE_SECONDS": "1", "STEPWISE_PROVIDER_STALL_SECONDS": "0.2"}


def test_text_streams_and_usage_follows(caller, provider):
    provider.queue(text("Run git add.", usage=(120, 7, 100), delay=0.03))
    reply = caller.stream()
    assert (reply.text, reply.finish_reason, reply.accepted) == ("Run git add.", "stop", True)
    assert reply.usage == Usage(120, 7, cached_tokens=100)
    assert provider.requests[0].headers["authorization"] == f"Bearer {API_KEY}"


def test_unset_parameters_are_not_sent(caller, provider):
    caller.stream()
    assert set(provider.requests[0].json) == {"model", "messages", "stream", "stream_options"}


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("llama3", {"temperature": 0, "max_tokens": 50}),
        ("o3-mini", {"max_completion_tokens": 50}),
        ("openai/gpt-5-mini", {"max_completion_tokens": 50}),
    ],
)
def test_parameters_suit_the_model(connect, provider, model, sent):
    caller = connect(provider.env, model_name=model)
    caller.stream(ChatRequest(caller.question.messages, temperature=0, max_tokens=50))
    names = ("temperature", "max_tokens", "max_completion_tokens")
    assert {name: value for name, value in provider.requests[0].json.items() if name in names} == sent


def test_half_a_surrogate_pair_is_sent_as_valid_text(caller, provider):
    caller.stream(ChatRequest([{"role": "user", "content": "ü \ud83d"}]))
    assert provider.requests[0]["messages"][0]["content"] == "ü ?"


def test_parallel_fragmented_calls_come_out_whole(caller, provider):
    provider.queue(tool_calls(("search", {"query": "git rebase ✓"}), ("progress", ""), say="Looking."))
    reply = caller.stream(ChatRequest(caller.question.messages, [caller.tool]))
    calls = [(call.name, json.loads(call.arguments)) for call in reply.tool_calls]
    assert calls == [("search", {"query": "git rebase ✓"}), ("progress", {})]
    assert provider.requests[0]["tools"][0]["function"]["name"] == "submitVerdict"


def test_empty_choices_null_deltas_and_comments_are_passed_over(caller, provider):
    odd = [{"choices": []}, {"choices": None}, {"choices": [{"delta": None}]}, b": ping\n\n", b"data:\n\n"]
    provider.queue(chunks(*odd, delta(content="Hi"), delta(content=None), STOP, *odd))
    reply = caller.stream()
    assert (reply.text, reply.usage) == ("Hi", None)


@pytest.mark.parametrize(
    "script",
    [
        filtered_prompt(),
        text("Some", finish="content_filter"),
        chunks(delta(refusal="I cannot."), STOP),
        chunks(delta(finish="content_filter"), STOP),
        chunks(delta(finish="content_filter"), then="break"),
        chunks({"error": {"code": "content_filter"}}),
    ],
)
def test_filters_and_refusals_are_told_from_other_failures(caller, provider, script):
    provider.queue(script)
    assert isinstance(caller.failure(), ContentFiltered)


def test_a_filtered_reply_keeps_its_usage(caller, provider):
    provider.queue(text("Some", finish="content_filter"))
    caller.failure()
    assert caller.reply.usage == Usage(100, 20)


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (text("Half", then="break"), "connection_lost"),
        (text("Half", then="stall"), "timeout"),
        (chunks(delta(content="Half")), "incomplete_reply"),
        (chunks(delta(content="Half"), {"error": {"code": "overloaded"}}), "overloaded"),
        (chunks(delta(content="Half"), delta(finish="error")), "error"),
        (chunks(delta(content="Half"), "{not json"), "malformed_reply"),
        (chunks(delta(content="Half"), {"choices": 3}), "malformed_reply"),
        (chunks(delta(content="Half"), *[b": ping\n\n"] * 600, STOP, delay=0.05), "timeout"),
    ],
)
def test_a_failure_in_mid_stream_keeps_what_arrived(connect, provider, script, code):
    caller = connect(provider.env | IMPATIENT)
    provider.queue(script)
    error = caller.failure()
    assert (error.code, error.request_id, isinstance(error, ContentFiltered)) == (code, "req_1", False)
    assert (caller.reply.text, caller.reply.accepted) == ("Half", True)


def test_oversized_replies_are_cut_off(caller, provider):
    provider.queue(text("x" * 600_000, "x" * 600_000, then="stall"), chunks(b"x" * 9_000_000, then="stall"))
    assert [caller.failure().code, caller.failure().code] == ["reply_too_large"] * 2


@pytest.mark.parametrize("then", ["break", "stall"])
def test_a_finished_reply_survives_the_loss_of_its_usage(connect, provider, then):
    provider.queue(chunks(delta(content="Whole"), STOP, then=then))
    assert connect(provider.env | IMPATIENT).stream().text == "Whole"


def test_silent_thinking_gets_the_longer_timeout(connect, provider):
    provider.queue(chunks(delta(role="assistant"), event(delta(content="Hi")) + event(STOP), delay=0.4))
    assert connect(provider.env | {"STEPWISE_PROVIDER_STALL_SECONDS": "0.1"}).stream().text == "Hi"


@pytest.mark.parametrize("status", [307, 401, 429, 500])
def test_a_refused_request_is_neither_billed_nor_retried(caller, provider, status):
    provider.queue(http_error(status, code="no", headers={"location": f"{provider.url}/chat/completions"}))
    error = caller.failure()
    assert (
        str(error) == f"The call to the model provider failed (status {status}, code no, request id req_1)."
    )
    assert (caller.reply.accepted, len(provider.requests)) == (False, 1)


@pytest.mark.parametrize("method", ["stream", "fill"])
def test_a_request_that_is_never_answered_may_be_billed(connect, provider, method):
    caller = connect(provider.env | IMPATIENT)
    provider.queue(stall())
    assert (caller.failure(method).code, caller.reply.accepted) == ("timeout", True)
    provider.wait_until(lambda: provider.closed_early == 1)


class HangsUpOnReuse(ScriptedProvider):
    async def handle(self, request, connection):
        if hasattr(connection, "used"):
            return connection.drop()
        connection.used = True
        return await super().handle(request, connection)


def test_a_kept_connection_that_the_server_has_closed_costs_no_chat(connect):
    with HangsUpOnReuse() as provider:
        caller = connect(provider.env)
        assert [caller.stream().finish_reason for _ in range(3)] == ["stop"] * 3
        assert len(provider.requests) == 3


def test_an_outage_is_not_billed_and_ends_by_itself(caller, provider):
    provider.stop()
    assert (caller.failure().code, caller.reply.accepted) == ("unreachable", False)
    provider.start()
    assert caller.stream().finish_reason == "stop"


@pytest.mark.parametrize("method", ["stream", "fill"])
@pytest.mark.parametrize(
    "script",
    [
        http_error(400, f"the reference {API_KEY}", code="the reference"),
        http_error(502, body=f"<html>the reference {API_KEY}</html>"),
        respond("the reference", headers={"the reference": API_KEY}),
        respond({"error": {"message": f"the reference {API_KEY}"}}),
        chunks({"error": f"the reference {API_KEY}"}),
    ],
)
def test_bodies_reach_neither_tracebacks_nor_logs(caller, provider, caplog, script, method):
    caplog.set_level(logging.DEBUG)
    provider.queue(script)
    error = caller.failure(method)
    assert "the reference" not in "".join(traceback.format_exception(error)) + repr(error) + caplog.text
    assert API_KEY not in error.body + caplog.text


def test_the_body_is_kept_for_the_operator(caller, provider):
    provider.queue(http_error(401, f"Incorrect key {API_KEY}."))
    assert "Incorrect key [secret]." in caller.failure().body


def test_closing_the_generator_stops_the_upstream_call(caller, provider):
    provider.queue(text("Half", then="stall"))
    reply = Reply()

    async def leave():
        stream = caller.model.stream(caller.question, reply)
        await anext(stream)
        await stream.aclose()
        await anyio.to_thread.run_sync(provider.wait_until, lambda: provider.closed_early == 1)

    caller.run(leave())
    assert reply.text == "Half"


def test_cancelling_stops_the_upstream_call_and_keeps_partial_calls(caller, provider):
    provider.queue(tool_call("search", '{"query": "gi', then="stall"))
    reply = Reply()

    async def leave():
        async with anyio.create_task_group() as group:
            group.start_soon(caller.read, caller.question, reply)
            await anyio.to_thread.run_sync(
                provider.wait_until, lambda: reply.tool_calls and reply.tool_calls[0].arguments.endswith("gi")
            )
            group.cancel_scope.cancel()
        await anyio.to_thread.run_sync(provider.wait_until, lambda: provider.closed_early == 1)

    caller.run(leave())
    assert reply.tool_calls[0].name == "search"


def test_200_streams_run_at_once_and_their_connections_are_reused(caller, provider):
    async def crowd(total):
        provider.default = text("One two", hold=(everyone := threading.Event()))
        streams = asyncio.gather(*(caller.read(caller.question, Reply()) for _ in range(200)))
        await anyio.to_thread.run_sync(provider.wait_until, lambda: provider.calls == total)
        everyone.set()
        return {"".join(fragments) for fragments in await streams}

    assert caller.run(crowd(200)) == caller.run(crowd(400)) == {"One two"}
    assert provider.connections < 250
