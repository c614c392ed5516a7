"""Checks that each public header stands alone, on the standard library only: `headers.py JOBS`.

They must also compile after the macros of <windows.h>.
"""

import re
import sys
from pathlib import Path

from boundary import PUBLIC, includes, resolve
from runner import ROOT, Failure, check_each, run

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
FLAGS = ["-std=c++20", "-fno-rtti", "-fsyntax-only", "-Iinclude", *WARNINGS, "-x", "c++", "-"]
STANDARD_HEADER = re.compile(r"[a-z_]+")
EXCEPTIONS = {"weft/save/saved_value.hpp": ["nlohmann/json_fwd.hpp"]}
COMPILERS = ["g++", "clang++-14"]
SHOWN = ["weft.hpp", "await.hpp", "save.hpp", "www.hpp", "inspector.hpp", "rewind.hpp", "simulation.hpp", "stand_ins.hpp"]
AFTER_WINDOWS_H = ROOT / "test/hosts/after_windows_h.cpp"


def check(header: Path) -> None:
    name = str(header.relative_to(PUBLIC.parent))
    foreign = [i for i in includes(header) if not STANDARD_HEADER.fullmatch(i) and not resolve(i, header)]
    if foreign != EXCEPTIONS.get(name, []):
        raise Failure(f"{name} includes {', '.join(foreign)}: neither weft's nor the standard library's")
    # clang sees the others through those that the manual shows.
    for compiler in COMPILERS if header.name in SHOWN else ["g++"]:
        run(name, [compiler, *FLAGS], f"#include <{name}>\n")


def check_after_windows_h(compiler: str) -> None:
    run(AFTER_WINDOWS_H.name, [compiler, *FLAGS], AFTER_WINDOWS_H.read_text())


if __name__ == "__main__":
    check_each("builds after <windows.h>", COMPILERS, check_after_windows_h, int(sys.argv[1]))
    check_each("headers", sorted(PUBLIC.rglob("*.hpp")), check, int(sys.argv[1]))
