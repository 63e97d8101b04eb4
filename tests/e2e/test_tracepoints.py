"""Tracepoints are counted exactly and printed as perf prints them, without mounting anything."""

import os

import pytest

from harness import needs
from harness.checks import assert_inert, assert_refused
from harness.tracing import (CALLS, TRACEFS, counts, needs_tracefs, read_counts, script_lines,
                             stock_script, tracing_mounts, with_tracefs)

ENTER, EXIT = "syscalls:sys_enter_lseek", "syscalls:sys_exit_lseek"
EXEC = "sched:sched_process_exec"


@pytest.fixture
def calls(here, build):
    needs_tracefs(here, "events/syscalls/sys_enter_lseek")
    before = tracing_mounts()
    yield build("calls.c")
    assert tracing_mounts() == before


def test_counts_follow_threads_and_children(here, calls):
    assert counts(here, ("-e", f"{ENTER},{EXEC}"), calls) == {ENTER: CALLS, EXEC: 1}


def test_a_mounted_tracefs_is_used(here, calls):
    result = with_tracefs(here, here.sonde_path, "stat", "-x;", "-e", ENTER, calls)
    assert read_counts(result) == {ENTER: CALLS}


def test_globs(here, calls):
    assert counts(here, ("-e", "sysc?lls:sys_*_lseek"), calls) == {ENTER: CALLS, EXIT: CALLS}


def test_a_filter_is_for_the_events_before_it(here, calls):
    flags = ("-e", ENTER, "--filter", "offset >= 90", "-e", EXIT)
    assert counts(here, flags, calls) == {ENTER: 10, EXIT: CALLS}


def test_a_bad_filter_is_refused(here, calls):
    result = here.sonde("stat", "-e", ENTER, "--filter", "nothing == 1", "echo", "ran", status=125)
    assert_refused(result, "nothing == 1")


def test_recorded_fields(here, calls):
    recording = here.record(calls, flags=("-e", ENTER, "--filter", "offset >= 90"))
    lines = script_lines(recording.script("-F", "trace"))
    assert [line.split(", ")[1] for line in lines] == [f"offset: {n:#010x}" for n in range(90, 100)]


def test_perf_prints_our_recording_as_we_do(here, calls):
    recording = here.record(calls, flags=("-e", f"{ENTER},{EXIT},{EXEC}"))
    fields = ("-F", "comm,tid,time,event,trace")
    ours = script_lines(recording.script(*fields))
    assert len(ours) == 2 * CALLS + 1
    assert f"filename={calls} " in ours[0]
    assert ours == stock_script(here, recording.path, *fields)


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["plain", "stacks"])
def test_we_print_perfs_recording_as_it_does(here, calls, flags):
    needs.tools("perf")
    here.run("unshare", "-m", "perf", "record", "--no-bpf-event", "-N", *flags, "-e",
             f"{ENTER},{EXEC},sched:sched_process_fork", "-o", "stock.data", calls)
    recording = here.recording("stock.data")
    ours, theirs = script_lines(recording.script()), stock_script(here, recording.path)
    headings = [line for line in ours if line and not line.startswith("\t")]
    assert len(headings) == CALLS + 1 + 4
    assert headings == [line for line in theirs if line and not line.startswith("\t")]
    assert any(line.startswith("\t") for line in ours) == bool(flags)


def test_names_in_fields_cannot_steer_a_terminal(here, calls):
    program = here.copy(calls, "a\x1b[2J\nb")
    text = here.record(program, flags=("-e", EXEC)).script("-F", "trace").stdout
    assert_inert(text)
    assert "a\\x1b[2J\\x0ab pid=" in text


def test_a_user_is_told_the_cause_and_the_fix(nobody):
    readable = nobody.run("sh", "-c", f"ls {TRACEFS}/events || true").stdout
    needs.that(not readable and os.path.isdir(TRACEFS), "tracefs is open to users, or absent")
    result = nobody.sonde("stat", "-e", EXEC, "echo", "ran", status=125)
    assert_refused(result, "need root", "sudo mount")
