"""The shared library beside the program under test, as another program uses it."""

import os
import re
from pathlib import Path

import pytest

from harness import needs
from harness.builder import inspect
from harness.process import run

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("SONDE", ROOT / "build/sonde")).resolve().with_name("libsonde.so")


@pytest.fixture(scope="module", params=["gcc -xc -std=gnu99", "g++ -xc++ -std=c++11"])
def example(request, new_workspace):
    """Its own code is not sanitized, because touching shadow memory would add page faults."""
    compiler, *flags = request.param.split()
    needs.tools(compiler)
    needs.perf_events()
    workspace = new_workspace()
    workspace.copy(LIBRARY, "libsonde.so.0")
    runtime = ["-fsanitize=address,undefined"] if "asan" in inspect("nm", "-D", LIBRARY) else []
    run(compiler, *flags, "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/include",
        "-c", ROOT / "examples/count_region.c", cwd=workspace.path)
    run(compiler, *runtime, "count_region.o", LIBRARY, f"-Wl,-rpath,{workspace.path}", "-o",
        "count_region", cwd=workspace.path)
    return workspace.path / "count_region"


def rows(result):
    """The name, the value and the remark of each event."""
    return [line.split(None, 2) for line in result.stdout.splitlines()]


def test_page_faults_are_exact(here, example):
    assert rows(here.run(example, "page-faults:u")) == [
        ["page-faults:u", "1000", "ran 100% of the time, read by a system call"]]


def test_group(here, example):
    clock, faults, major = rows(here.run(example, "{task-clock,minor-faults,major-faults}:u"))
    assert int(clock[1]) > 0
    assert (faults[1], major[1]) == ("1000", "0")


def test_user_without_privileges(nobody, example):
    faults, switches = rows(nobody.run(example, "page-faults,context-switches"))
    assert (faults[1], switches[1]) == ("1000", "-")
    assert "perf_event_paranoid is 2" in switches[2]


def test_a_bad_event_is_an_error(here, example):
    assert "page-faults" in here.run(example, "page-fauts", status=1).stderr


def test_exactly_the_header_is_exported():
    header = (ROOT / "include/sonde/sonde.h").read_text()
    declared = re.findall(r"^SONDE_API .*?(\w+)\(", header, re.MULTILINE)
    exported = re.findall(r" [^A] (\S+)$", inspect("nm", "-D", "--defined-only", LIBRARY),
                          re.MULTILINE)
    assert "sonde_version" in declared
    assert sorted(name.split("@@SONDE_")[0] for name in exported) == sorted(declared)
    assert all("@@SONDE_" in name for name in exported)
    assert "soname: [libsonde.so.0]" in inspect("readelf", "-d", LIBRARY)
