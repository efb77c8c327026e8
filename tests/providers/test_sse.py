from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from answercache.providers import sse


@given(st.sampled_from([b"\n", b"\r\n", b"\r"]), st.sets(st.integers(0, 70)))
def test_events_are_the_same_wherever_the_stream_is_cut(newline, cuts):
    stream = "event: a\ndata: 日本\n\n: keep-alive\n\ndata:1\ndata: 2\n\ndata: [DONE]".encode().replace(b"\n", newline)
    splitter, bounds = sse.Splitter(), [0, *sorted(cuts), len(stream)]
    events = [event for start, end in pairwise(bounds) for event in splitter.feed(stream[start:end])]
    events += splitter.rest()
    assert b"".join(events) == stream
    assert [*map(sse.data_of, events)] == ["日本".encode(), None, b"1\n 2", b"[DONE]"]
