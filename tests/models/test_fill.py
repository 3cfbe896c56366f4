import pytest

from core.models.chat import ContentFiltered, Usage
from tests.support.provider import filtered_prompt, http_error, respond, text, tool_call, tool_calls


def test_one_unstreamed_call_requires_the_one_tool(caller, provider):
    provider.queue(tool_call("submitVerdict", {"verdict": "pass"}))
    reply = caller.fill()
    (request,) = provider.requests
    assert (request["tool_choice"], len(request["tools"]), "stream" in request) == ("required", 1, False)
    assert (reply.tool_calls[0].arguments, reply.usage) == ('{"verdict": "pass"}', Usage(100, 20))


def test_whole_calls_are_never_merged(caller, provider):
    provider.queue(tool_calls(("submitVerdict", "{"), ("submitVerdict", "}")))
    assert [call.arguments for call in caller.fill().tool_calls] == ["{", "}"]


def test_plain_text_and_cut_off_replies_are_left_to_the_caller(caller, provider):
    provider.queue(text('{"verdict": "pa', finish="length"))
    reply = caller.fill()
    assert (reply.text, reply.tool_calls, reply.finish_reason) == ('{"verdict": "pa', (), "length")


def test_a_server_that_refuses_the_schema_is_not_sent_it_again(caller, provider):
    provider.queue(http_error(400, "response_format cannot be combined with tools"))
    caller.fill()
    caller.fill()
    assert ["response_format" in request for request in provider.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("script", "filtered"),
    [
        (filtered_prompt(), True),
        (text("", finish="content_filter"), True),
        (respond({"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}), True),
        (http_error(400), False),
        (respond({"choices": []}), False),
        (respond("<html>A login page</html>"), False),
        (text("Half", then="break"), False),
    ],
)
def test_failures_take_one_call(caller, provider, script, filtered):
    provider.queue(script)
    assert isinstance(caller.failure("fill"), ContentFiltered) == filtered
    assert len(provider.requests) == 1
