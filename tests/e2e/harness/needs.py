"""Each function skips the calling test, with the reason, unless the machine has what it names."""

import os
import platform
import shutil
from pathlib import Path

import pytest

CAP_SYS_ADMIN, CAP_PERFMON = 21, 38

# Report a skip at the line that asked, not here.
__tracebackhide__ = True


def that(condition, reason):
    if not condition:
        pytest.skip(reason)


def tools(*names):
    for name in names:
        that(shutil.which(name), f"{name} is not installed")


def root():
    that(os.geteuid() == 0, "needs root")


def x86_64():
    that(platform.machine() == "x86_64", "needs x86-64")


def sysctl(name):
    """The value of a numeric kernel setting, or None."""
    try:
        return int(Path("/proc/sys", *name.split(".")).read_text())
    except OSError:
        return None


def is_privileged():
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return bool(int(fields["CapEff"], 16) & (1 << CAP_SYS_ADMIN | 1 << CAP_PERFMON))


def paranoid_level():
    level = sysctl("kernel.perf_event_paranoid")
    that(level is not None, "the kernel has no perf events")
    return level


def perf_events():
    level = paranoid_level()
    that(level <= 2 or is_privileged(), f"needs root at perf_event_paranoid={level}")


def kernel_hidden_from_users():
    level = paranoid_level()
    that(level == 2, f"needs perf_event_paranoid=2, not {level}")


def kernel_samples():
    that(paranoid_level() <= 1 or is_privileged(), "needs permission to sample the kernel")


def kernel_names():
    kernel_samples()
    with open("/proc/kallsyms") as symbols:
        that(any(int(line.split()[0], 16) for line in symbols), "kernel addresses are hidden")
