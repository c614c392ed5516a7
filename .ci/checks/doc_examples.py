"""Compiles and runs every `cpp` block of the README and the manual: `doc_examples.py BUILD JOBS`.

A block that begins with a file's name in a comment is not a program. It is a header or a simulation for the next.
"""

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
FILE_NAME = re.compile(r"// (\w+\.[ch]pp)\n")
PACKAGES = {
    "<weft/www.hpp>": "weft-http",
    "<weft/save.hpp>": "weft-save",
    "<weft/rewind.hpp>": "weft-rewind",
    "<weft/simulation.hpp>": "weft-simulation",
    "<imgui.h>": "imgui",
    "<lua.hpp>": "lua5.4",
}


class Example(NamedTuple):
    page: str
    line: int
    code: str
    files: dict[str, str]


def examples() -> Iterator[Example]:
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        files: dict[str, str] = {}
        for block in BLOCK.finditer(text):
            if named := FILE_NAME.match(block[1]):
                files[named[1]] = block[1]
                continue
            yield Example(str(page.relative_to(ROOT)), text.count("\n", 0, block.start(1)) + 1, block[1], files)
            files = {}


def compile_to(output: Path, name: str, code: str, *options: str) -> None:
    packages = [package for header, package in PACKAGES.items() if header in code]
    flags = shlex.split(run(name, ["pkg-config", "--cflags", "--libs", *packages, "weft"]))
    if "<weft/inspector.hpp>" in code:
        flags = ["src/inspector/inspector.cpp", *flags]
    compiler = ["g++", "-std=c++20", "-Wall", "-Werror", f"-I{output.parent}", *options]
    run(name, [*compiler, "-o", output, "-x", "c++", "-", *flags], code)


def check(example: Example) -> None:
    name = f"{example.page}:{example.line}"
    with tempfile.TemporaryDirectory() as directory:
        for file, code in example.files.items():
            if file.endswith(".hpp"):
                Path(directory, file).write_text(code)
            else:
                compile_to(Path(directory, f"lib{Path(file).stem}.so"), name, code, "-shared", "-fPIC")
        program = Path(directory, "example")
        compile_to(program, name, f'#line {example.line} "{example.page}"\n{example.code}')
        run(name, [program], cwd=Path(directory))


def main() -> None:
    with tempfile.TemporaryDirectory() as installed:
        run("installing", ["meson", "install", "--no-rebuild", "-C", sys.argv[1], "--destdir", installed])
        os.environ["PKG_CONFIG_PATH"] = str(next(Path(installed).rglob("pkgconfig")))
        check_each("examples", examples(), check, int(sys.argv[2]))


if __name__ == "__main__":
    main()
