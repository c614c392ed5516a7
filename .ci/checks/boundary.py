"""Checks the boundary that docs/architecture.md describes, and who may know the compiler."""

import re
from pathlib import Path

from runner import ROOT, Failure, check_each

# Every other folder of src/ includes only public headers and its own, unless it is named below.
INSIDE = {"core", "fiber", "base"}
EXCEPTIONS = {
    "generator": "it runs a fiber of its own, and tells the core which body has control",
    "diagnostics": "it reads the records and stacks of suspended coroutines",
    "rewind": "it copies live stacks, and replaces what the core asks of the system",
}

PUBLIC, PRIVATE = ROOT / "include/weft", ROOT / "src"
FILES = sorted([*PUBLIC.rglob("*.hpp"), *PRIVATE.rglob("*.[ch]pp")])
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
COMMENT = re.compile(r"//.*")

# Each pattern, and the only places in which it may appear.
CONFINED = {
    r"boost/context/|sys/mman\.h": ["src/fiber/", "src/rewind/"],
    r"__attribute__|__builtin_|\[\[(gnu|clang)::|#pragma (GCC|clang)": [
        "include/weft/detail/compiler.hpp",
        # These are only for g++ and clang.
        "include/weft/detail/plain_bytes.hpp",
        "include/weft/stand_ins.hpp",
        "src/rewind/seal/vector_maths.cpp",
        "src/fiber/jump_wasm.cpp",
    ],
    r"__cxa_|_Unwind_": ["src/fiber/", "src/diagnostics/symbols.cpp", "src/rewind/"],
}


def includes(file: Path) -> list[str]:
    return INCLUDE.findall(file.read_text())


def resolve(name: str, includer: Path) -> Path | None:
    candidates = (base / name for base in (includer.parent, PUBLIC.parent, PRIVATE))
    return next((path.resolve() for path in candidates if path.is_file()), None)


def targets(file: Path) -> list[Path]:
    return [path for name in includes(file) if (path := resolve(name, file))]


def folder_of(file: Path) -> str | None:
    """The folder of src/ that holds it, or None for a public header."""
    return file.relative_to(PRIVATE).parts[0] if file.is_relative_to(PRIVATE) else None


def may_include(file: Path, target: Path) -> bool:
    own, other = folder_of(file), folder_of(target)
    return other in (None, own) or (other in INSIDE and (own in INSIDE or own in EXCEPTIONS))


def check(file: Path) -> None:
    name = str(file.relative_to(ROOT))
    problems = [
        f"it includes {target.relative_to(ROOT)}, which is private to another folder"
        for target in targets(file)
        if not may_include(file, target)
    ]
    code = COMMENT.sub("", file.read_text())
    for pattern, places in CONFINED.items():
        if (found := re.search(pattern, code)) and not name.startswith(tuple(places)):
            problems.append(f"{found[0]} belongs in {' or '.join(places)}")
    if problems:
        raise Failure("\n".join(f"{name}: {problem}" for problem in problems))


if __name__ == "__main__":
    check_each("files", FILES, check, jobs=1)
