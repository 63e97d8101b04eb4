"""Sums JUnit files into one line, and fails if any test did or a file is missing."""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_case(case: ElementTree.Element) -> Counter[str]:
    """A CTest case is a whole cmocka program, whose own tests are in its TAP output."""
    counts: Counter[str] = Counter()
    for line in (case.findtext("system-out") or "").splitlines():
        if re.match(r"(not )?ok \d+", line):
            failed = line.startswith("not ok")
            counts["skipped" if "# SKIP" in line else "failed" if failed else "passed"] += 1
    if case.find("failure") is not None or case.find("error") is not None:
        counts["failed"] = max(counts["failed"], 1)
    elif not counts:
        counts["skipped" if case.find("skipped") is not None else "passed"] = 1
    return counts


def main(paths: list[str]) -> int:
    totals: Counter[str] = Counter()
    for path in map(Path, paths):
        cases = list(ElementTree.parse(path).iter("testcase")) if path.exists() else []
        if not cases:
            print(f"{path.stem}: no test ran")
            totals["failed"] += 1
        for case in cases:
            totals += count_case(case)
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
