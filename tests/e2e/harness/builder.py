"""Compiles the programs in tests/programs, once for each set of flags."""

import os
import re
from pathlib import Path

from . import needs
from .process import ANY_STATUS, run

PROGRAMS = Path(__file__).resolve().parents[2] / "programs"

# Spelled out where distributions have different defaults. A test's own flags come later and win.
C_FLAGS = ("-O2", "-g", "-D_GNU_SOURCE", "-fno-builtin", "-pthread", "-fomit-frame-pointer",
           "-Wl,--build-id")
# Without them gcc clones functions, under names such as recurse.isra.0.
GCC_FLAGS = (*C_FLAGS, "-fno-ipa-sra", "-fno-ipa-cp")
DEFAULT_FLAGS = {
    "gcc": GCC_FLAGS,
    "g++": GCC_FLAGS,
    "clang": C_FLAGS,
    "rustc": ("-O", "-g", "-D", "warnings"),
    "go": ("build",),
}
COMPILERS = {".c": "gcc", ".cpp": "g++", ".rs": "rustc", ".go": "go"}


class Builder:
    """Results are shared between tests: change only copies of them."""

    def __init__(self, folder):
        self.folder = folder
        self.built = {}
        # Compilers keep the real HOME, where rustup has its toolchains.
        self.environment = {**os.environ, "GOCACHE": str(folder / "go-cache"), "GOPROXY": "off",
                            "GOTOOLCHAIN": "local", "RUSTUP_AUTO_INSTALL": "0"}

    def __call__(self, source, *flags, compiler=None, optional=False):
        """With `optional`, a toolchain that lacks one of the flags skips the test."""
        compiler = compiler or COMPILERS[Path(source).suffix]
        key = (source, flags, compiler)
        if key not in self.built:
            self.built[key] = self._compile(PROGRAMS / source, flags, compiler, optional)
        return self.built[key]

    def _compile(self, source, flags, compiler, optional):
        needs.tools(compiler)
        output = self.folder / str(len(self.built)) / source.stem
        output.parent.mkdir(parents=True, exist_ok=True)
        result = run(compiler, *DEFAULT_FLAGS[compiler], *flags, "-o", output, source,
                     cwd=output.parent, env=self.environment,
                     status=ANY_STATUS if optional else 0)
        needs.that(result.status == 0, f"{compiler} cannot build with {flags}: {result.stderr}")
        return output


def source_line(source, text):
    """FILE:LINE of the only line of a program that contains `text`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    number, = (number for number, line in enumerate(lines, 1) if text in line)
    return f"{source}:{number}"


def inspect(tool, *arguments):
    needs.tools(tool)
    return run(tool, *arguments, env={"PATH": os.environ["PATH"], "LC_ALL": "C"}).stdout


def sections(path):
    return re.findall(r"\] (\.\S+)", inspect("readelf", "-SW", path))


def build_id(path):
    return re.search(r"Build ID: (\w+)", inspect("readelf", "-n", path))[1]


def symbol_address(path, name):
    return int(re.search(rf"^(\w+) \w {name}$", inspect("nm", path), re.MULTILINE)[1], 16)


def entry_offset(path):
    """Where in the file its first instruction is."""
    text = inspect("readelf", "-lW", path)
    entry = int(re.search(r"Entry point (\w+)", text)[1], 16)
    for segment in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", text):
        offset, address, size = (int(number, 16) for number in segment)
        if address <= entry < address + size:
            return entry - address + offset
    return None
