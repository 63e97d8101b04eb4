"""Every public recording opens, whatever wrote it."""

import re

import pytest

from harness import corpus, parse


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
