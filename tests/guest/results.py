"""What the steps of job.sh printed."""

import json
import re
from collections import namedtuple

SHORT_TURNS, LONG_TURNS = 100_000, 100_000_000

Step = namedtuple("Step", "stdout stderr")
Count = namedtuple("Count", "value unit event time percent metric metric_unit")
Frame = namedtuple("Frame", "name dso")
Sample = namedtuple("Sample", "period event frames")


class Results:
    def __init__(self, folder):
        self.folder = folder

    def step(self, name, status=0):
        stdout, stderr, actual = ((self.folder / f"{name}.{kind}").read_text()
                                  for kind in ("out", "err", "status"))
        assert int(actual) == status, f"{name} ended with {actual}{stderr}"
        return Step(stdout, stderr)

    def json(self, name):
        return json.loads(self.step(name).stdout)

    def counts(self, name):
        """The lines of stat's CSV that are about an event."""
        lines = self.step(name).stderr.splitlines()
        return [Count(*line.split(",")) for line in lines if re.match(r"[\d<]", line)]

    def samples(self, name):
        self.step(f"{name}-record")
        samples = []
        for line in filter(None, self.step(name).stdout.splitlines()):
            if frame := re.fullmatch(r"\t *\w+ (.*) \((.*)\)", line):
                samples[-1].frames.append(Frame(*frame.groups()))
            else:
                period, event = line.split()
                samples.append(Sample(int(period), event.rstrip(":"), []))
        return samples
