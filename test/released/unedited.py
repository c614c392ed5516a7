#!/usr/bin/env python3
"""Checks that the programs in this folder are exactly those that SHA256SUMS lists."""

import hashlib
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def main() -> None:
    lines = (FOLDER / "SHA256SUMS").read_text().splitlines()
    listed = {name: digest for digest, name in map(str.split, lines)}
    found = {
        path.relative_to(FOLDER).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in FOLDER.rglob("*.cpp")
    }
    problems = [f"{name} is not in SHA256SUMS" for name in found.keys() - listed.keys()]
    problems += [f"{name} was removed" for name in listed.keys() - found.keys()]
    problems += [f"{name} was edited" for name in listed.keys() & found.keys() if listed[name] != found[name]]
    if problems or not listed:
        sys.exit("\n".join(sorted(problems)) or "SHA256SUMS is empty")


if __name__ == "__main__":
    main()
