import json
from contextlib import suppress
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.models.chat import Reply, Usage
from core.models.failures import Fault
from core.models.folding import Folder
from core.models.remote_chat import EventSplitter
from tests.support.provider import delta


def fold(*chunks):
    folder = Folder(reply := Reply())
    for chunk in chunks:
        folder.add(json.dumps(chunk).encode())
    folder.flush()
    return reply


def part(index=None, id=None, name=None, arguments=None):
    return delta(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])


A, B = '{"a":1}', '{"b":2}'
TWO_CALLS = {
    "interleaved": [part(0, "x", "f", '{"a"'), part(1, "y", "g", B), part(0, arguments=":1}")],
    "two ids at one index": [part(0, "x", "f", A), part(0, "y", "g", '{"b"'), part(0, arguments=":2}")],
    "no index": [part(None, "x", "f"), part(arguments=A), part(None, "y", "g"), part(arguments=B)],
    "no ids": [part(0, None, "f", A), part(1, "", "g"), part(1, arguments=B)],
    "neither": [part(name="f", arguments=A), part(name="g"), part(arguments=B)],
    "id and name repeated": [part(0, "x", "f", '{"a"'), part(0, "x", "f", ":1}"), part(1, "y", "g", B)],
    "one id at two indexes": [part(0, "x", "f", A), part(1, "x", "g", '{"b"'), part(1, "x", None, ":2}")],
    "ids interleaved at one index": [part(0, "x", "f"), part(0, "y", "g", B), part(0, "x", None, A)],
    "arguments as objects": [part(0, "x", "f", {"a": 1}), part(1, "y", "g", {"b": 2})],
}


@pytest.mark.parametrize("case", TWO_CALLS)
def test_calls_are_told_apart_however_servers_label_them(case):
    calls = fold(*TWO_CALLS[case]).tool_calls
    assert [(call.name, call.arguments) for call in calls] == [("f", A), ("g", B)]
    assert len({call.id for call in calls if call.id}) == 2


def test_endless_tool_calls_are_refused():
    with pytest.raises(Fault):
        fold(*(part(index, name="f") for index in range(129)))


@pytest.mark.parametrize("written", ["cache_write_tokens", "cache_creation_tokens"])
def test_the_last_real_usage_counts(written):
    details = {"prompt_tokens_details": {"cached_tokens": 4, written: 3}}
    reports = [{"prompt_tokens": 9}, {"prompt_tokens": 9, "completion_tokens": 2, **details}, {}]
    assert fold(*({"usage": usage} for usage in reports)).usage == Usage(9, 2, 4, 3)


@given(st.lists(st.text(), max_size=5), st.sampled_from(["\n", "\r\n"]), st.sets(st.integers(1, 200)))
def test_events_do_not_depend_on_where_the_network_cuts(texts, newline, cuts):
    wire = "".join(f"data: {json.dumps(text, ensure_ascii=False)}{newline * 2}" for text in texts).encode()
    edges = [0, *sorted(cut for cut in cuts if cut < len(wire)), len(wire)]
    splitter = EventSplitter()
    events = [event for start, end in pairwise(edges) for event in splitter.split(wire[start:end])]
    assert [json.loads(event) for event in events] == texts


labels = st.none() | st.sampled_from(["", "x", "y"])
parts = st.builds(
    part, st.none() | st.integers(-1, 2), labels, labels, st.none() | st.text("{}1", max_size=3)
)


@given(st.lists(parts, max_size=12))
def test_any_fragments_give_distinct_ids_and_lose_no_arguments(fragments):
    calls = fold(*fragments).tool_calls
    sent = [chunk["choices"][0]["delta"]["tool_calls"][0]["function"]["arguments"] for chunk in fragments]
    assert len({call.id for call in calls if call.id}) == len(calls)
    assert "".join(call.arguments for call in calls).count("1") == "".join(filter(None, sent)).count("1")


keys = st.sampled_from(["choices", "delta", "content", "tool_calls", "function", "usage", "prompt_tokens"])
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=3), lambda v: st.lists(v) | st.dictionaries(keys, v)
)


@given(values)
def test_any_json_is_folded_or_refused_as_malformed(chunk):
    with suppress(msgspec.DecodeError):
        reply = fold(chunk)
        assert reply.usage is None or reply.usage.total > 0
