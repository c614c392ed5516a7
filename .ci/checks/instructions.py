"""Holds the instructions that each of weft's waits executes to the figures in bench/instructions.txt.

Callgrind counts them in the benchmarks' own workloads: unlike time, a count does not depend on what else the
machine is doing. A count that is well under its figure fails too, so that a gain cannot be lost unnoticed.
"""

import argparse
import platform
import re
import sys
import tempfile
from pathlib import Path

from runner import ROOT, Failure, run

RECORD = ROOT / "bench/instructions.txt"
MOST_OVER, MOST_UNDER = 0.03, 0.10
HEADER = """\
# Instructions for each unit of a benchmark's work, among 1,000 scripts. .ci/checks/instructions.py holds weft
# to them, and rewrites them with --update. For another row, add the name of the work and any figure, and update.
"""


def read_record(record: Path) -> tuple[str, dict[str, float]]:
    """The build that the figures hold for, and the figures."""
    lines = [line for line in record.read_text().splitlines() if line and not line.startswith("#")]
    try:
        build, *rows = lines
        figures = {name: float(figure) for name, figure in map(str.split, rows)}
    except ValueError as error:
        raise Failure(f"{record} must name a build, and then a work and its figure on each line") from error
    if not figures:
        raise Failure(f"{record} has no rows")
    return build, figures


def write_record(record: Path, build: str, counts: dict[str, float]) -> None:
    rows = "".join(f"{name:<12} {count:8.1f}\n" for name, count in counts.items())
    record.write_text(f"{HEADER}{build}\n{rows}")


def count(program: Path, works: list[str]) -> tuple[str, dict[str, float]]:
    """The program's build, and its instructions for each unit of each work."""
    counts = {}
    with tempfile.TemporaryDirectory() as directory:
        callgrind = ["valgrind", "--tool=callgrind", "--collect-atstart=no", "--log-file=log"]
        command = [*callgrind, "--callgrind-out-file=out", str(program.resolve()), "--count", *works]
        output = run(program.name, command, cwd=Path(directory))
        for dump in Path(directory).glob("out.*"):
            text = dump.read_text(errors="replace")
            if found := re.search(r"Client Request: (\w+) (\d+)$.*^totals: (\d+)", text, re.S | re.M):
                counts[found[1]] = int(found[3]) / int(found[2])
    build = re.search(r"^(\S+ \d+)\S* (\w+)$", output, re.M)
    if not build or any(work not in counts for work in works):
        raise Failure(f"{program} did not report every count\n{output}")
    return f"{build[1]}, {build[2]}, {platform.machine()}", {work: counts[work] for work in works}


def compare(figures: dict[str, float], counts: dict[str, float]) -> None:
    problems = []
    for name, figure in figures.items():
        print(f"{name:<12} {counts[name]:8.1f}, recorded {figure:8.1f}")
        if counts[name] > figure * (1 + MOST_OVER):
            problems.append(f"{name}: {counts[name]:.1f} is more than {MOST_OVER:.0%} over {figure:.1f}")
        elif counts[name] < figure * (1 - MOST_UNDER):
            problems.append(f"{name}: {counts[name]:.1f} is more than {MOST_UNDER:.0%} under {figure:.1f}")
    if problems:
        raise Failure("\n".join([*problems, "If that is intended, run this check again with --update."]))
    print(f"all {len(figures)} counts hold")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="weft-bench")
    parser.add_argument("--update", action="store_true", help="rewrite the record with today's counts")
    parser.add_argument("--record", type=Path, default=RECORD, help="a record to use in place of the project's")
    arguments = parser.parse_args()
    try:
        recorded_build, figures = read_record(arguments.record)
        build, counts = count(arguments.program, list(figures))
        if arguments.update:
            write_record(arguments.record, build, counts)
            print(arguments.record.read_text(), end="")
        elif build != recorded_build:
            raise Failure(
                f"Nothing was compared: the record holds for {recorded_build}, and this build is {build}.\n"
                "To compare on this build, copy the record, and use --record with the copy: first with --update."
            )
        else:
            compare(figures, counts)
    except (Failure, OSError) as failure:
        sys.stdout.flush()
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
