"""Kernel frames and their names."""

import bisect
import struct
from pathlib import Path

import pytest

from harness import needs
from harness.checks import ENOUGH_SAMPLES
from harness.process import ANY_STATUS

COPY_ZEROS = ("dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=500000")
NT_GNU_BUILD_ID = 3
TEXT_START, TEXT_SIZE = 0xffffffff81000000, 1 << 28

# One function covers all of the kernel's code.
STAND_IN_SOURCE = f"""
    .text
    .globl _text, _stext, stand_in
_text:
_stext:
    .skip 16
    .type stand_in, %function
stand_in:
    .skip 16
    .size stand_in, {TEXT_SIZE}
"""
# This format has no sizes, so the name is repeated at distances that functions can have.
STAND_IN_KALLSYMS = f"{TEXT_START:x} T _text\n{TEXT_START:x} T _stext\n" + "".join(
    f"{TEXT_START + offset:x} t stand_in\n" for offset in range(16, TEXT_SIZE, 1 << 16))


@pytest.fixture(scope="module")
def ours(new_workspace):
    needs.kernel_names()
    return new_workspace().record(*COPY_ZEROS)


@pytest.fixture(scope="module")
def stock(new_workspace):
    needs.kernel_names()
    return new_workspace().perf_record(*COPY_ZEROS, flags=("-g",))


def kernel_build_id():
    path = Path("/sys/kernel/notes")
    notes = path.read_bytes() if path.exists() else b""
    while notes:
        name_size, size, kind = struct.unpack_from("III", notes)
        start = 12 + (name_size + 3) // 4 * 4
        if (kind, notes[12:12 + name_size]) == (NT_GNU_BUILD_ID, b"GNU\0"):
            return notes[start:start + size].hex()
        notes = notes[start + (size + 3) // 4 * 4:]
    pytest.skip("the kernel has no build id")


def make_vmlinux(workspace, build_id):
    workspace.run("gcc", "-nostdlib", "-static", "-no-pie", "-o", "vmlinux", "-Wl,-e,_text",
                  f"-Wl,-Ttext={TEXT_START:#x},--build-id=0x{build_id}", "-x", "assembler", "-",
                  input=STAND_IN_SOURCE.encode())
    return workspace.path / "vmlinux"


def kernel_frames(recording, *flags):
    frames = [frame for sample in recording.samples("--no-inline", *flags)
              for frame in sample.frames if frame.dso == "[kernel.kallsyms]"]
    assert len(frames) >= ENOUGH_SAMPLES
    return frames


@pytest.mark.parametrize("maker", ["ours", "stock"])
def test_names_agree_with_kallsyms(request, maker):
    frames = kernel_frames(request.getfixturevalue(maker))
    names = {}
    for address, _, name, *_ in map(str.split, Path("/proc/kallsyms").read_text().splitlines()):
        names.setdefault(int(address, 16), set()).add(name)
    starts = sorted(names)
    for frame in frames:
        # A return address may lie just past the function that made the call.
        nearest = (starts[bisect.bisect(starts, frame.address - back) - 1] for back in (0, 1))
        assert any(frame.name in names[start] for start in nearest), frame


def test_kernel_frames_lead_into_the_user_stack(ours):
    reading = [sample for sample in ours.samples("--no-inline") if "vfs_read" in sample.names]
    assert len(reading) >= 5
    for sample in reading:
        assert sample.frames[-len(sample.user_frames):] == sample.user_frames
    assert sum(sample.frames[-1].file == "dd" for sample in reading) >= 0.8 * len(reading)
    assert "[k] vfs_read" in ours.report().stdout


@pytest.mark.parametrize("maker", ["ours", "stock"])
def test_kallsyms_flag(request, here, maker):
    (here.path / "kallsyms").write_text(STAND_IN_KALLSYMS)
    frames = kernel_frames(request.getfixturevalue(maker), "--kallsyms", here.path / "kallsyms")
    assert sum(frame.name == "stand_in" for frame in frames) >= 0.9 * len(frames)


@pytest.mark.parametrize("maker", ["ours", "stock"])
def test_vmlinux_flag(request, here, maker):
    vmlinux = make_vmlinux(here, kernel_build_id())
    frames = kernel_frames(request.getfixturevalue(maker), "--vmlinux", vmlinux)
    assert sum(frame.name == "stand_in" for frame in frames) >= 0.9 * len(frames)


def test_vmlinux_of_another_build_is_ignored(here, ours):
    result = ours.report("-k", make_vmlinux(here, kernel_build_id()[::-1]))
    assert "stand_in" not in result.stdout
    assert "not the recorded kernel" in result.stderr


def test_bpf_program_keeps_its_name_after_it_is_unloaded(here, build):
    needs.kernel_names()
    needs.that(needs.sysctl("net.core.bpf_jit_enable") != 0, "the kernel interprets BPF")
    program = build("bpf.c")
    trial = here.run(program, status=ANY_STATUS)
    needs.that(trial.status == 0, f"cannot run a BPF program: {trial.stderr}")
    shares = here.record(program).shares("sym")
    assert sum(share for name, share in shares.items() if name.endswith("_arithmetic")) > 30
