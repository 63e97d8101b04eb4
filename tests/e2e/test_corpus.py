"""Every public recording opens, whatever wrote it."""

import os
import re

import pytest

from harness import corpus, needs, parse


@corpus.each()
def test_counts_match_the_manifest(here, entry):
    counts = parse.stats(here.sonde("report", "--stats", "--strict", "-i", entry.path).stdout)
    assert counts.get("SAMPLE", 0) == entry.samples
    listed = re.search(r"records=([^;]+)", entry.contents)[1]
    assert counts["TOTAL"] == sum(int(item.split(":")[1]) for item in listed.split(","))


@corpus.each(lambda entry: entry.is_pipe)
def test_pipes_read_the_same_from_standard_input(here, entry):
    piped = here.sonde("report", "--stats", input=entry.path.read_bytes())
    assert piped.stdout == here.sonde("report", "--stats", "-i", entry.path).stdout


@pytest.mark.parametrize("name, event", [
    ("simpleperf-arm64-tracepoint.data", "sched:sched_switch"),
    ("quipper-piped.header_features-4.16.data", "cpu-clock"),
    ("hiperf-armv7-no-sample_id_all.data", "hw-cpu-cycles"),
])
def test_events_have_their_names(here, name, event):
    assert f"\n{event} stats:" in here.sonde("report", "--stats", "-i", corpus.path(name)).stdout


def stock(here, *arguments):
    """perf mounts tracefs when a file has tracepoints, so root runs it in a private namespace."""
    needs.tools("perf", "unshare")
    return here.run(*(("unshare", "-m") if os.geteuid() == 0 else ()), "perf", *arguments, "-f")


@corpus.each()
def test_perf_opens_the_repaired_copy(here, entry):
    here.sonde("repair", "-i", entry.path, "-o", "copy")
    for result in (here.sonde("report", "--stats", "--strict", "-i", "copy"),
                   stock(here, "report", "--stats", "-i", "copy")):
        assert "TOTAL events" in result.stdout
        samples = re.search(r" SAMPLE events: +(\d+)", result.stdout)
        assert (int(samples[1]) if samples else 0) == entry.samples


@corpus.each(lambda entry: entry.perf_works and not entry.is_pipe and entry.writer != "simpleperf")
def test_listings_are_perfs(here, entry):
    for flag in "-v", "-F", "-g":
        assert (here.sonde("evlist", flag, "-i", entry.path).stdout ==
                stock(here, "evlist", flag, "-i", entry.path).stdout)
    ours = here.sonde("buildid-list", "-i", entry.path).stdout
    theirs = stock(here, "buildid-list", "-i", entry.path).stdout
    assert set(re.findall(r"^\w+ .*", theirs, re.MULTILINE)) == set(ours.splitlines())
