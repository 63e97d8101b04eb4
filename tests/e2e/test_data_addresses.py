"""`record -d`: data addresses resolve to variables."""

import os

import pytest

from harness import needs


@pytest.fixture(scope="module")
def faults(new_workspace, build):
    """Without stacks, every sample fits in the ring even if sonde gets no turn to run."""
    needs.that(os.sysconf("SC_PAGE_SIZE") == 4096, "needs pages of 4 KiB")
    workspace = new_workspace()
    program = workspace.copy(build("memory.c"))
    return workspace.record(program, flags=("-e", "page-faults", "-c", 1, "-d", "-m", "512K",
                                            "--call-graph", "none"))


def faults_by_variable(recording):
    return {row.keys[0]: row.samples for row in recording.rows("--sort", "symbol_daddr")}


def test_faults_by_variable(faults):
    counts = faults_by_variable(faults)
    assert (counts["big_table"], counts["small_table"]) == (3000, 1000)


def test_faults_by_file(faults):
    assert faults.shares("dso_daddr")["memory"] > 90


def test_script_prints_each_address(faults):
    lines = [line.split() for line in faults.script("-F", "addr,ip,sym").stdout.splitlines()]
    addresses = [int(words[0], 16) for words in lines if words[1] == "big_table"]
    assert sorted(addresses) == list(range(min(addresses), min(addresses) + 3000 * 4096, 4096))


def test_plain_data_files_are_not_called_missing(faults):
    """The dynamic linker maps /etc/ld.so.cache, which is there but is no ELF file."""
    assert "is gone" not in faults.result.stderr
    assert "is gone" not in faults.report("--sort", "symbol_daddr").stderr


def test_variables_keep_their_names_without_the_binary(here, build):
    program = here.copy(build("memory.c"))
    recording = here.record(program, flags=("-e", "page-faults", "-c", 10, "-d"))
    program.unlink()
    assert "big_table" in faults_by_variable(recording)
