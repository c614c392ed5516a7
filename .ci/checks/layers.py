"""Checks that includes go one way between the layers, and that only the fiber layer knows Boost.Context."""

import re
from pathlib import Path

from runner import ROOT, Failure, check_each

LAYERS = ["base", "fiber", "scheduling", "vocabulary", "edges"]
PUBLIC, PRIVATE = ROOT / "include/weft", ROOT / "src"
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
FIBER_ONLY = ("boost/context/", "sys/mman.h")


def includes(file: Path) -> list[str]:
    return INCLUDE.findall(file.read_text())


def resolve(name: str, includer: Path) -> Path | None:
    candidates = (base / name for base in (includer.parent, PUBLIC.parent, PRIVATE))
    return next((path.resolve() for path in candidates if path.is_file()), None)


def layer_of(file: Path) -> int:
    """A file outside the layers' folders, such as weft.hpp, is as high as the highest that it includes."""
    folders = file.relative_to(ROOT).parts
    for index, layer in enumerate(LAYERS):
        if layer in folders:
            return index
    included = (resolve(name, file) for name in includes(file))
    return max((layer_of(path) for path in included if path), default=0)


def check(file: Path) -> None:
    layer, problems = layer_of(file), []
    for name in includes(file):
        target = resolve(name, file)
        if target and layer_of(target) > layer:
            problems.append(f"{LAYERS[layer]} includes {name}, from {LAYERS[layer_of(target)]}")
        if target and file.is_relative_to(PUBLIC) and target.is_relative_to(PRIVATE):
            problems.append(f"a public header includes the private {name}")
        if layer > 1 and name.startswith(FIBER_ONLY):
            problems.append(f"only the fiber layer may include {name}")
    if problems:
        raise Failure("\n".join(f"{file.relative_to(ROOT)}: {problem}" for problem in problems))


if __name__ == "__main__":
    check_each("files", sorted([*PUBLIC.rglob("*.hpp"), *PRIVATE.rglob("*.[ch]pp")]), check, jobs=1)
