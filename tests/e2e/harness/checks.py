"""Assertions that several subjects need."""

import re

from .parse import TRUNCATED

HOT_STACK = ["hot", "main", "_start"]
INLINED_HOT_STACK = ["burn", *HOT_STACK]

# The shortest workloads give about 150. Far fewer would make a check of all samples an empty one.
ENOUGH_SAMPLES = 20


def callers(sample, function):
    """From `function` outwards, without libc's frames, whose names depend on its debug files."""
    frames = sample.frames[sample.names.index(function):]
    in_libc, names = False, []
    for frame in reversed(frames):
        if not frame.inlined:
            in_libc = frame.file.startswith("libc.so") or frame.name.startswith("__libc_start")
        if not in_libc:
            names.append(frame.name)
    return names[::-1]


def containing(samples, function):
    found = [sample for sample in samples if function in sample.names]
    assert len(found) >= ENOUGH_SAMPLES, f"{function} is in {len(found)} of {len(samples)} stacks"
    return found


def assert_stacks(samples, expected):
    """No stack through expected[0] is wrong, and nearly all are whole.

    Not all, because the kernel cannot copy a stack whose top page is just being faulted in.
    """
    stacks = [callers(sample, expected[0]) for sample in containing(samples, expected[0])]
    for stack in stacks:
        assert stack in (expected, expected[:len(stack) - 1] + [TRUNCATED])
    assert stacks.count(expected) >= 0.9 * len(stacks)


def assert_refused(result, *words):
    """A failure prints no result, and a message of sonde's own that has all of `words`."""
    assert result.stdout == ""
    assert result.stderr.startswith("sonde")
    for word in words:
        assert word in result.stderr


def assert_inert(text):
    """Nothing in it can steer a terminal, and it is valid UTF-8."""
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\udc80-\udcff]", text)
