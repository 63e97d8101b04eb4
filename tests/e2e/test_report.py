"""The flags of `report`. Rows are checked against counts made from the samples themselves."""

import re
from collections import Counter

import pytest

from harness.checks import assert_refused


@pytest.fixture(scope="module")
def samples(family):
    return family.samples("--no-inline", "-F", "+pid")


def folded(recording, how, *flags):
    """The lines of the tree under `hot`."""
    text = recording.report("-q", "--no-children", "--no-inline", "-S", "hot", "-g",
                            f"folded,{how}", *flags).stdout
    return re.findall(r"^([\d.%]+) (\S*hot\S*)$", text, re.MULTILINE)


def test_summary(split):
    text = split.report("--stdio").stdout
    summary, samples = split.summary(), split.samples("-G")
    assert summary["samples"] == len(samples)
    assert summary["sampled_cpu_ns"] == sum(sample.period for sample in samples)
    assert 0.7e9 < summary["actual_cpu_ns"] < 2e9
    assert f"# Samples:  {len(samples):,} of cpu-clock" in text
    for kind in "lost", "truncated", "unnamed":
        assert f" {summary[kind]:,} {kind}" in text
    assert re.search(r"# CPU time: .* sampled of .* actual", text)
    assert re.search(r"# +Total +Self +Command +Shared Object +Symbol", text)
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("key, value", [
    ("comm", lambda sample: sample.comm),
    ("pid", lambda sample: f"{sample.tid}:{sample.comm}"),
    ("tid", lambda sample: f"{sample.tid}:{sample.comm}"),
    ("tgid", lambda sample: f"{sample.pid}:{sample.comm}"),
    ("cpu", lambda sample: f"{sample.cpu:03}"),
    ("dso", lambda sample: sample.frames[0].file),
    ("sym", lambda sample: sample.names[0]),
], ids=lambda parameter: parameter if isinstance(parameter, str) else "")
def test_sort(family, samples, key, value):
    """Only the large rows: a thread has two names if a sample falls within its exec."""
    expected = Counter(map(value, samples))
    found = Counter()
    for row in family.rows("--no-children", "--sort", key):
        found[row.keys[0]] += row.samples
    assert sum(found.values()) == len(samples)
    for name, count in expected.items():
        if count > 50:
            assert found[name] == pytest.approx(count, abs=5 if key.endswith("id") else 0)


def test_shares_are_of_all_samples(family, samples):
    rows = {row.keys: row for row in family.rows("--no-inline")}
    worker, hot = rows["frames", "frames", "worker"], rows["frames", "frames", "hot"]
    assert worker.total == pytest.approx(
        100 * sum("worker" in sample.names for sample in samples) / len(samples), abs=0.01)
    assert hot.own == pytest.approx(100 * hot.samples / len(samples), abs=0.01)


def test_recursion_counts_once(here, stacks):
    totals = {row.keys[2]: row.total for row in here.record(stacks, "deep", 20).rows()}
    assert 50 < totals["recurse"] <= totals["main"] <= 100


def test_order_of_rows(split):
    own = [row.own for row in split.rows()]
    assert own == sorted(own, reverse=True)
    by_total = split.rows("--children")
    assert [row.total for row in by_total] == sorted((row.total for row in by_total), reverse=True)
    assert [row.own for row in by_total] != own


def test_no_children(split):
    rows = split.rows("--no-children")
    assert [row.keys[2] for row in rows[:2]] == ["sixty", "thirty"]
    assert all(row.total is None and row.samples for row in rows)


def test_counts_and_quiet(split):
    assert re.fullmatch(r" +[\d.]+% +[\d.]+% +stacks +stacks +\[\.\] sixty",
                        split.report("-q").stdout.splitlines()[0])
    assert re.search("Self +Samples +Command", split.report("-n").stdout)


def test_percent_limit(split):
    assert list(split.shares("sym", "--percent-limit", 20)) == ["sixty", "thirty"]


@pytest.mark.parametrize("flag, values, passes", [
    ("--comms", "stacks", lambda sample: sample.comm == "stacks"),
    ("--dsos", "frames,stacks", lambda sample: sample.frames[0].file in ("frames", "stacks")),
    ("--symbols", "hot,absent", lambda sample: sample.names[0] == "hot"),
], ids=["comms", "dsos", "symbols"])
def test_filters_by_name(family, samples, flag, values, passes):
    expected = [sample.time for sample in samples if passes(sample)]
    assert sum(row.samples for row in family.rows(flag, values)) == len(expected) > 0
    assert [sample.time for sample in family.samples(flag, values)] == expected


@pytest.mark.parametrize("kind", ["pid", "tid"])
def test_filters_by_id(family, samples, kind):
    wanted = next(getattr(sample, kind) for sample in samples if "worker" in sample.names)
    expected = [sample.time for sample in samples if getattr(sample, kind) == wanted]
    assert sum(row.samples for row in family.rows(f"--{kind}", wanted)) == len(expected)
    assert [sample.time for sample in family.samples(f"--{kind}", wanted)] == expected


def test_filter_that_nothing_passes(hot):
    assert_refused(hot.report("--comms", "absent", status=1), "--comms")


def test_inline(hot):
    for flags, shown in ((), True), (("--inline",), True), (("--no-inline",), False):
        assert ("burn (inlined)" in hot.report("-g", *flags).stdout) == shown


def test_max_stack(hot):
    assert "_start" in hot.report("-S", "hot", "-g").stdout
    stacks = {stack for _, stack in folded(hot, "callee", "--max-stack", 2)}
    assert stacks == {"hot;main"}


def test_tree_shows_what_a_function_called(split):
    text = split.report("-g", "--no-inline").stdout
    tree = re.search(r"\[\.\] main\n(.*?)\n\n", text, re.DOTALL)[1]
    branches = {name: float(share) for share, name in re.findall(r"-([\d.]+)%--(\w+)", tree)}
    totals = {row.keys[2]: row.total for row in split.rows()}
    for name in "sixty", "thirty", "ten":
        assert branches[name] == totals[name]


def test_tree_order_and_values(hot):
    row = next(row for row in hot.rows() if row.keys[2] == "hot")
    (count, inwards), *_ = callers_first = folded(hot, "0,caller,count")
    assert re.fullmatch("_start;.*;main;hot", inwards)
    assert sum(int(count) for count, _ in callers_first) == row.samples
    assert folded(hot, "0,callee,count")[0] == (count, ";".join(inwards.split(";")[::-1]))
    assert folded(hot, "0,count", "-G") == callers_first
    assert sum(float(share[:-1]) for share, _ in folded(hot, "0,percent")) == pytest.approx(
        row.own, abs=0.05)
    assert sum(int(period) for period, _ in folded(hot, "0,period")) == sum(
        sample.period for sample in hot.samples("-G") if sample.names == ["hot"])


def test_tree_styles(split):
    def tree(how):
        return split.report("-q", "--no-inline", "-g", how).stdout

    assert "%--ten" in tree("graph,1") and "%--thirty" in tree("fractal,1")
    assert "%--ten" not in tree("graph,20") and "%--thirty" in tree("graph,20")
    assert re.search(r"^ +main\n +sixty$", tree("flat"), re.MULTILINE)
    assert tree("none") == split.report("-q", "--no-inline").stdout


def test_json_agrees_with_the_text(split):
    event, = split.json()["events"]
    rows = split.rows()
    assert len(event["rows"]) == len(rows)
    for item, row in zip(event["rows"], rows):
        name = item["sym"] + " (inlined)" * item["inlined"]
        assert (item["comm"], item["dso"], name) == row.keys
        assert item["self"]["samples"] == row.samples
        assert item["total"]["percent"] == pytest.approx(row.total, abs=0.01)


def test_json_trees(split):
    rows = split.json("-g", "--no-inline")["events"][0]["rows"]
    tree = next(row["tree"] for row in rows if row["sym"] == "main")
    assert {"sixty", "thirty", "ten"} <= {node["sym"] for node in tree if node["depth"] == 1}


def test_stats(family, samples):
    stats = family.stats()
    assert stats["SAMPLE"] == len(samples)
    assert (stats["FORK"], stats["EXIT"]) == (5, 6)
    assert stats.pop("TOTAL") == sum(stats.values())


@pytest.mark.parametrize("command", ["report", "script"])
def test_header(hot, stacks, command):
    run = getattr(hot, command)
    header = run("--header-only").stdout
    assert all(line.startswith("#") for line in header.splitlines())
    assert re.search(rf"# cmdline : .* record .*{re.escape(str(stacks))} hot", header)
    assert run("--header").stdout == header + run().stdout


def test_no_samples(here):
    recording = here.record("true", flags=("-e", "cpu-clock", "-F", 1))
    assert_refused(recording.report(status=1), "no samples", "CPU time", "-F")
