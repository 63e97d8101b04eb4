"""The flags of `script`. Filters and --header are with the tests of `report`."""

import re

import pytest

from harness.checks import containing


@pytest.fixture(scope="module")
def samples(hot):
    return hot.samples("--no-inline")


@pytest.mark.parametrize("fields, pattern", [
    ("comm", r"stacks"),
    ("pid,tid", r"(\d+)/\1"),
    ("cpu", r"\[\d{3}\]"),
    ("tid,misc", r"\d+ +U"),
    ("time", r"\d+\.\d{6}:"),
    ("period,event", r"\d+ +(cycles|cpu-clock)(:\w+)?:"),
    ("sym,ip", r"[0-9a-f]+ hot"),
    ("ip,sym,symoff", r"[0-9a-f]+ hot\+0x[0-9a-f]+"),
    ("ip,dso", r"[0-9a-f]+ \(/.*/stacks\)"),
])
def test_fields(hot, samples, fields, pattern):
    lines = hot.script("-G", "-S", "hot", "-F", fields).stdout.splitlines()
    assert len(lines) == sum(sample.names[0] == "hot" for sample in samples) > 0
    for line in lines:
        assert re.fullmatch(pattern, line.strip())


def test_adding_and_removing_fields(hot, samples):
    assert samples[0].pid is None and samples[0].cpu is not None
    changed = hot.samples("-F", "+pid,-cpu")[0]
    assert (changed.pid, changed.cpu) == (samples[0].tid, None)


def test_nanoseconds(hot, samples):
    times = [sample.time for sample in hot.samples("--ns", "-G")]
    assert [time[:-3] for time in times] == [sample.time for sample in samples]


def test_hide_call_graph(hot, samples):
    assert [sample.names for sample in hot.samples("-G")] == [sample.names[:1]
                                                              for sample in samples]


def test_max_stack(hot, samples):
    assert [sample.names for sample in hot.samples("--no-inline", "--max-stack", 2)] == [
        sample.names[:2] for sample in samples]


def test_inlined_frames_only_add_to_the_stack(hot, samples):
    inlined = hot.samples("--inline")
    assert all(sample.frames[sample.names.index("burn")].inlined
               for sample in containing(inlined, "burn"))
    assert [[frame for frame in sample.frames if not frame.inlined] for sample in inlined] == [
        sample.frames for sample in samples]
