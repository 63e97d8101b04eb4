"""Stacks are whole without frame pointers, and say so when they are not."""

import re

import pytest

from harness import needs
from harness.builder import sections
from harness.checks import HOT_STACK, INLINED_HOT_STACK, assert_stacks, callers, containing
from harness.parse import TRUNCATED

NO_TABLES = ("-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def test_default_stack_reaches_start(hot):
    assert_stacks(hot.samples(), INLINED_HOT_STACK)


@pytest.mark.parametrize("flags", ["-static", "-static-pie", "-O0", "-fno-omit-frame-pointer",
                                   "-Wl,--no-eh-frame-hdr"])
def test_build_flags(here, build, flags):
    program = build("stacks.c", flags, optional=True)
    assert_stacks(here.record(program, "hot").samples(), INLINED_HOT_STACK)


@pytest.mark.parametrize("position", ["-fPIE -pie", "-fno-PIE -no-pie"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_linkers(here, build, linker, position):
    needs.tools(f"ld.{linker}")
    program = build("stacks.c", f"-fuse-ld={linker}", *position.split(), optional=True)
    assert_stacks(here.record(program, "hot").samples(), INLINED_HOT_STACK)


def test_unusual_load_address(here, build):
    program = build("stacks.c", "-fno-PIE", "-no-pie", "-Wl,-Ttext-segment=0x23450000")
    assert_stacks(here.record(program, "hot").samples(), INLINED_HOT_STACK)


def test_clang(here, build):
    program = build("stacks.c", compiler="clang")
    assert_stacks(here.record(program, "hot").samples(), INLINED_HOT_STACK)


def test_debug_frame(here, build):
    program = build("stacks.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    assert ".debug_frame" in sections(program)
    assert_stacks(here.record(program, "hot").samples(), INLINED_HOT_STACK)


def test_frame_pointers_without_tables(here, build):
    program = build("stacks.c", *NO_TABLES, "-fno-omit-frame-pointer")
    assert_stacks(here.record(program, "deep", 3).samples(),
                  ["hot", *["recurse"] * 4, "main", "_start"])


def test_neither_tables_nor_frame_pointers(here, build):
    recording = here.record(build("stacks.c", *NO_TABLES), "deep", 3)
    truth = ["hot", *["recurse"] * 4, "main"]
    for sample in containing(recording.samples(), "hot"):
        *found, last = sample.names[sample.names.index("hot"):]
        assert last == TRUNCATED
        assert found == truth[:len(found)]
    assert TRUNCATED in recording.report().stderr


def test_signal_frame(here, stacks):
    assert_stacks(here.record(stacks, "signal").samples("--no-inline"),
                  ["hot", "handler", "main", "_start"])


@pytest.mark.parametrize("mode, middle", [
    ("timer", ["on_timer", "spin_until_interrupted"]),
    ("aligned", ["with_alloca", "over_aligned"]),
    ("noreturn", ["never_returns", "ends_in_call"]),
    ("large", ["large"]),
])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hard_frames(here, build, compiler, mode, middle):
    recording = here.record(build("frames.c", compiler=compiler), mode)
    needs.that("rings of" not in recording.result.stderr, "too little locked memory")
    assert_stacks(recording.samples("--no-inline"), ["hot", *middle, "main", "_start"])


def test_more_than_1024_frames(here, build):
    assert_stacks(here.record(build("frames.c"), "small", 1100).samples("--no-inline"),
                  ["hot", *["small"] * 1100, "main", "_start"])


def test_deep_stack(here, stacks):
    recording = here.record(stacks, "deep", 150)
    needs.that("rings of" not in recording.result.stderr, "too little locked memory")
    assert_stacks(recording.samples("--no-inline"), ["hot", *["recurse"] * 151, "main", "_start"])


def test_too_deep_stack_is_marked_and_counted(here, stacks):
    recording = here.record(stacks, "deep", 5000)
    samples = recording.samples("--no-inline")
    for sample in containing(samples, "hot"):
        stack = callers(sample, "hot")
        assert stack == ["hot", *["recurse"] * (len(stack) - 2), TRUNCATED]
    count = sum(sample.truncated for sample in samples)
    assert f" {count:,} truncated" in recording.report().stdout


def test_vdso(here, build):
    samples = here.record(build("frames.c"), "vdso").samples("--no-inline")
    inside = [sample for sample in samples if sample.frames[0].dso == "[vdso]"]
    assert_stacks(inside, ["ask_time", "main", "_start"])
    for sample in inside:
        assert re.search(r"clock_gettime|^\[vdso\]\+0x|^do_", sample.names[0])


def test_lazy_binding(here, build):
    """LD_BIND_NOT makes every call go through the dynamic linker's trampoline."""
    program = build("stacks.c", "-Wl,-z,lazy")
    samples = here.record("env", "LD_BIND_NOT=1", program, "plt", 1000000).samples("--no-inline")
    binding = [sample for sample in samples if sample.frames[0].file.startswith("ld-")]
    assert_stacks(binding, ["main", "_start"])
    assert len(containing(binding, "main")) >= 0.8 * len(binding)


def test_forked_child_has_its_parents_mappings(here, stacks):
    assert_stacks(here.record(stacks, "fork").samples(), INLINED_HOT_STACK)


def test_threads_and_children(family):
    samples = family.samples("--no-inline", "-F", "+pid")
    assert_stacks([sample for sample in samples if sample.comm == "stacks"], HOT_STACK)
    workers = containing(samples, "worker")
    assert len({sample.pid for sample in workers}) == 1
    tids = {sample.tid for sample in workers}
    assert len(tids) == 3
    for tid in tids:
        assert_stacks([sample for sample in workers if sample.tid == tid], ["hot", "worker"])


def test_a_buffer_whose_pages_are_never_touched(here, build):
    samples = containing(here.record(build("frames.c"), "sparse").samples("--no-inline"), "hot")
    assert_stacks(samples[len(samples) // 2:], ["hot", "sparse", "main", "_start"])


def test_a_coroutine_ends_at_its_own_entry(here, build):
    samples = here.record(build("frames.c"), "coroutine").samples("--no-inline")
    assert_stacks(samples, ["hot", "coroutine"])
