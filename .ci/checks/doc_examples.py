"""Compiles and runs every `cpp` block of the README and the manual: `doc_examples.py BUILD JOBS`."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from runner import ROOT, check_each, run

BLOCK = re.compile(r"^ *```cpp *\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PACKAGES = {
    "<weft/www.hpp>": "weft-http",
    "<weft/save.hpp>": "weft-save",
    "<imgui.h>": "imgui",
    "<lua.hpp>": "lua5.4",
}


class Example(NamedTuple):
    page: str
    line: int
    code: str


def examples() -> Iterator[Example]:
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            yield Example(str(page.relative_to(ROOT)), text.count("\n", 0, block.start(1)) + 1, block[1])


def check(example: Example) -> None:
    name = f"{example.page}:{example.line}"
    packages = [package for header, package in PACKAGES.items() if header in example.code]
    flags = shlex.split(run(name, ["pkg-config", "--cflags", "--libs", *packages, "weft"]))
    if "<weft/inspector.hpp>" in example.code:
        flags = ["src/inspector/inspector.cpp", *flags]
    source = f'#line {example.line} "{example.page}"\n{example.code}'
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "example")
        run(name, ["g++", "-std=c++20", "-Wall", "-Werror", "-o", program, "-x", "c++", "-", *flags], source)
        run(name, [program], cwd=Path(directory))


def main() -> None:
    with tempfile.TemporaryDirectory() as installed:
        run("installing", ["meson", "install", "--no-rebuild", "-C", sys.argv[1], "--destdir", installed])
        os.environ["PKG_CONFIG_PATH"] = str(next(Path(installed).rglob("pkgconfig")))
        check_each("examples", examples(), check, int(sys.argv[2]))


if __name__ == "__main__":
    main()
