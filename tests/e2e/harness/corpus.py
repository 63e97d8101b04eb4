"""Recordings made by other tools. They are kept outside the project, and read in place."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from . import needs

DEFAULT = Path(__file__).resolve().parents[4] / "shared" / "corpus"
FOLDER = Path(os.environ.get("SONDE_CORPUS", DEFAULT)).resolve()
ABSENT = "there is no corpus of recordings: set SONDE_CORPUS"


@dataclass
class Entry:
    """A row of the manifest. `contents` describes the file's attrs, records and features."""
    name: str
    path: Path
    samples: int
    writer: str
    is_pipe: bool
    perf_works: bool
    contents: str


def entries():
    """Every perf.data file; none if the corpus is absent."""
    manifest = FOLDER / "MANIFEST.tsv"
    if not manifest.is_file():
        return []
    rows = csv.DictReader(manifest.read_text().splitlines(), delimiter="\t")
    return [Entry(row["name"], FOLDER / row["name"], int(row["samples"]), row["writer"],
                  row["mode"] == "pipe", row["perf_6.1"] == "works", row["contents"])
            for row in rows if row["samples"] != "-"]


def each(wanted=lambda entry: True):
    """Runs a test with each wanted `entry`, or reports it as skipped."""
    cases = [pytest.param(entry, id=entry.name) for entry in entries() if wanted(entry)]
    return pytest.mark.parametrize(
        "entry", cases or [pytest.param(None, marks=pytest.mark.skip(reason=ABSENT))])


def path(name):
    """Skips the calling test if the file is absent."""
    needs.that((FOLDER / name).is_file(), ABSENT)
    return FOLDER / name
