"""Probes on functions and watchpoints on variables, placed by name and gone afterwards."""

import os
import re
import time

import pytest

from harness import needs
from harness.builder import inspect, symbol_address
from harness.checks import assert_refused
from harness.process import ANY_STATUS, TIMEOUT
from harness.tracing import (CALLS, TRACEFS, counts, needs_tracefs, script_lines, stock_script,
                             tracing_mounts, with_tracefs)

LINKS = {"pie": ("-fPIE", "-pie"), "fixed": ("-no-pie",), "static": ("-static",),
         "lld": ("-fPIE", "-pie", "-fuse-ld=lld"), "mold": ("-fPIE", "-pie", "-fuse-ld=mold")}
every_link = pytest.mark.parametrize("link", LINKS.values(), ids=LINKS.keys())


def defined_probes(workspace):
    return set(with_tracefs(workspace, "cat", f"{TRACEFS}/uprobe_events").stdout.splitlines())


def count(workspace, event, *workload):
    value, = counts(workspace, ("-e", event), *workload).values()
    return value


@pytest.fixture
def calls(here, build):
    needs_tracefs(here, "uprobe_events")
    mounts, probes = tracing_mounts(), defined_probes(here)
    yield build("calls.c")
    assert tracing_mounts() == mounts
    assert defined_probes(here) <= probes


@pytest.fixture
def watchpoints(here):
    needs.perf_events()
    needs.that(os.path.isdir("/sys/bus/event_source/devices/breakpoint"), "no breakpoint events")
    result = here.sonde("stat", "-e", "mem:0x1000/8:w:u", "true", status=ANY_STATUS)
    needs.that("not supported" not in result.stderr, "this machine has no watchpoints")


@every_link
def test_entries_and_returns_in_threads_and_children(here, calls, build, link):
    program = build("calls.c", *link, optional=True)
    flags = ("-e", f"uprobe:{program}:work", "-e", f"uretprobe:{program}:work")
    assert list(counts(here, flags, program).values()) == [CALLS, CALLS]


def test_a_library_by_its_name(here, calls):
    assert count(here, "uprobe:libc.so.6:lseek", calls) == CALLS


def test_a_name_from_the_debug_file(here, calls):
    program = here.copy(calls)
    inspect("objcopy", "--only-keep-debug", program, f"{program}.debug")
    inspect("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    assert count(here, f"uprobe:{program}:work", program) == CALLS


def test_a_wrong_name_gets_the_nearest(here, calls):
    result = here.sonde("stat", "-e", f"uprobe:{calls}:worx", "echo", "ran", status=125)
    assert_refused(result, "did you mean 'work'")


def test_a_recorded_probe(here, calls, build):
    program = build("calls.c", "-no-pie")
    recording = here.record(program, flags=("-e", f"uprobe:{program}:work"))
    lines = script_lines(recording.script("-F", "trace"))
    assert lines == [f"({symbol_address(program, 'work'):x})"] * CALLS
    assert recording.shares("symbol") == {"work": 100}
    assert stock_script(here, recording.path, "-F", "trace") == lines


def test_nothing_is_left_after_a_kill(here, calls):
    before = defined_probes(here)
    with here.start_sonde("stat", "-e", f"uprobe:{calls}:work", calls, "waiting") as process:
        process.wait_for("waiting")
        placed = defined_probes(here) - before
        assert placed
    deadline = time.monotonic() + TIMEOUT
    while placed & defined_probes(here):
        assert time.monotonic() < deadline


def test_a_user_is_told_that_probes_need_root(nobody, build):
    needs.that(os.path.isdir("/sys/bus/event_source/devices/uprobe"), "no function probes")
    result = nobody.sonde("stat", "-e", f"uprobe:{build('calls.c')}:work", "echo", "ran",
                          status=125)
    assert_refused(result, "root")


@every_link
def test_writes_to_a_variable(here, watchpoints, build, link):
    assert count(here, "mem:counter:w:u", build("memory.c", *link, optional=True)) == 1000


def test_a_small_static_variable_in_bss(here, watchpoints, build):
    assert count(here, "mem:in_bss:w:u", build("calls.c")) == 3


def test_watchpoints_need_no_privilege(nobody, watchpoints, build):
    assert count(nobody, "mem:counter:w:u", build("memory.c")) == 1000


@pytest.mark.parametrize("name, words", [("per_thread", "thread-local"),
                                         ("in_bs", "did you mean 'in_bss'")])
def test_variables_that_cannot_be_watched(here, watchpoints, build, name, words):
    result = here.sonde("stat", "-e", f"mem:{name}:w:u", build("calls.c"), "ran", status=125)
    assert_refused(result, words)


def test_a_recorded_watchpoint(here, watchpoints, build):
    """Without stacks, because copies of them for so quick a burst can overflow the ring."""
    flags = ("--call-graph", "none", "-e", "mem:counter:w:u")
    recording = here.record(build("memory.c"), flags=flags)
    lines = script_lines(recording.script())
    assert len(lines) == 1000
    assert all(re.search(r" 1 mem:counter:w:u: +\w+ bump\+", line) for line in lines)
