"""The attr that an event's name becomes, against the one that stock perf opens."""

import os
import re

import pytest

from harness import needs

FIELDS = (
    "type",
    "config",
    "exclude_user",
    "exclude_kernel",
    "exclude_hv",
    "exclude_guest",
    "exclude_host",
    "pinned",
    "bp_type",
    "config1",
    "config2",
)
EVENTS = [
    "cycles",
    "instructions:u",
    "branch-misses:k",
    "cache-misses:G",
    "ref-cycles:H",
    "faults:D",
    "cs",
    "task-clock",
    "cpu-clock:uk",
    "L1-dcache-load-misses",
    "LLC-stores",
    "dTLB-loads:u",
    "branch-loads",
    "r1a8",
    "software/config=5/",
    "msr/tsc/",
    "msr/event=0x4/",
    "mem:0x1000/8:w",
    "mem:0x2000:x",
]


def first_attr(text):
    block = text.split("perf_event_attr:\n", 1)[1].split("---", 1)[0]
    found = re.findall(r"^ +(?:\{ \w+, )?(\w+)(?: \})? +(\w+)", block, re.MULTILINE)
    return {name: int(value, 0) for name, value in found if name in FIELDS and int(value, 0)}


@pytest.mark.parametrize("event", EVENTS)
def test_same_attr_as_perf(here, event):
    needs.that(needs.is_privileged(), "needs root, or both tools would narrow the event")
    pmu = event.split("/")[0] if event.endswith("/") else "software"
    needs.that(os.path.exists(f"/sys/bus/event_source/devices/{pmu}"), f"there is no {pmu} PMU")
    ours = first_attr(here.sonde("stat", "-v", "-e", event, "true").stderr)
    theirs = first_attr(here.perf("stat", "-vv", "-e", event, "true").stderr)
    if pmu == "msr":  # perf shows its first try, and this PMU refuses to leave guests out
        theirs.pop("exclude_guest", None)
        ours.pop("exclude_guest", None)
    assert ours == theirs
