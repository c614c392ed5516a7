"""Runs cases, each in a process of its own so that one's heap and stacks never flatter the next."""

import json
import os
import platform
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

from driver.results import CONTENDERS, TIME, BenchError, Case, Results, Run
from driver.targets import BUSY, ROWS

REPETITIONS = 3
ROUNDS = 7
LARGE, LARGE_ROUNDS = 100_000, 3
HUGE = 1_000_000
BYTES_PER_COROUTINE = 6 * 1024
MOST_SECONDS = 300  # for one process
# The figures that are taken as weft-bench gives them. The other two are divided by the units of work.
PER_REPETITION = sorted({"worst_frame_ns", *(row.figure for row in ROWS)} - {TIME, "allocations"})


def read_field(path: str, name: str) -> str:
    found = re.search(rf"^{name}\s*:\s*(.*)", Path(path).read_text(), re.MULTILINE)
    return found[1] if found else ""


def pin_to_one_core() -> None:
    """Children inherit this. The last core is chosen because the first tends to take the interrupts."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def rounds_for(case: Case) -> int:
    return 1 if case.size >= HUGE else LARGE_ROUNDS if case.size >= LARGE else ROUNDS


def schedule(cases: Iterable[Case]) -> list[Case]:
    """Round after round, with cases that are compared side by side, and the yardstick beside its users."""
    by_size = sorted(cases, key=lambda case: (case.size, case.work))
    groups = [list(group) for _, group in groupby(by_size, key=lambda case: (case.size, case.work))]
    in_yields = {row.cases[0] for row in ROWS if BUSY in row.cases[1:]}
    order: list[Case] = []
    for turn in range(ROUNDS):
        for group in groups:
            for case in group[:: -1 if turn % 2 else 1]:
                if turn < rounds_for(case):
                    order += [BUSY, case] if case in in_yields else [case]
    return order


class Bench:
    def __init__(self, program: Path) -> None:
        self.program = program.resolve()
        listing = self.execute("--benchmark_list_tests").stdout.split()
        if not listing or not all(re.match(r"\w+/\w+/\d+", name) for name in listing):
            raise BenchError(f"{program} is not weft-bench: it does not list its benchmarks")
        self.cases = [Case.parse(name) for name in listing]
        present = {case.contender for case in self.cases}
        self.results = Results(missing_peers=[name for name in CONTENDERS if name not in present])
        self.results.titles = {
            case.work: case.work for case in self.cases
        }  # Fixes the order of the tables' rows.

    def execute(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(self.program), *arguments]
        try:
            return subprocess.run(command, capture_output=True, text=True, check=False, timeout=MOST_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise BenchError(f"`{' '.join(command)}` did not end in {MOST_SECONDS} s") from error

    def smoke(self, pattern: re.Pattern[str]) -> None:
        """Checks the work of every matching workload at a tiny size, and that it can be repeated."""
        works = sorted({f"{case.work}/{case.contender}" for case in self.cases if pattern.search(str(case))})
        chosen = f"--benchmark_filter=^({'|'.join(works)})/"
        self.collect("the smoke run", "--smoke", chosen, "--benchmark_repetitions=2")

    def measure(self, cases: Iterable[Case]) -> None:
        order = schedule(cases)
        for done, case in enumerate(order):
            if sys.stderr.isatty():
                print(f"\r\033[K{done}/{len(order)} {case}", end="", file=sys.stderr, flush=True)
            if case not in self.results.skipped:
                self.measure_once(case)
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def measure_once(self, case: Case) -> None:
        needed = case.size * BYTES_PER_COROUTINE
        if case.work != "race_memory" and needed > 1024 * int(
            read_field("/proc/meminfo", "MemAvailable").split()[0]
        ):
            self.results.skipped[case] = f"needs {needed / 2**30:.1f} GiB of free memory"
            return
        # A second repetition of work that is measured by its memory would start from the first one's leavings.
        by_memory = any(case in row.cases for row in ROWS if row.figure in ("grown_kib", "kept_percent"))
        repetitions = 1 if by_memory else REPETITIONS
        self.collect(str(case), f"--benchmark_filter=^{case}/", f"--benchmark_repetitions={repetitions}")

    def collect(self, what: str, *arguments: str) -> None:
        started = time.monotonic()
        process = self.execute("--benchmark_format=json", *arguments)
        crash = f"{what} ended with status {process.returncode}\n{process.stderr}".strip()
        try:
            report = json.loads(process.stdout)
        except ValueError as error:
            raise BenchError(crash) from error
        self.results.context = self.results.context or describe_machine(report["context"])
        samples: dict[Case, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row in report["benchmarks"]:
            case = Case.parse(row["name"])
            if row.get("error_occurred"):
                if not row["error_message"].startswith("skipped: "):
                    raise BenchError(f"{case}: {row['error_message']}")
                self.results.skipped[case] = row["error_message"].removeprefix("skipped: ")
            elif row["run_type"] == "iteration":
                self.results.titles[case.work] = row["label"]
                for name, value in figures_of(row).items():
                    samples[case][name].append(value)
        if process.returncode != 0:
            raise BenchError(crash)
        for case, figures in samples.items():
            self.results.runs.setdefault(case, []).append(Run(round(started, 3), dict(figures)))


def figures_of(row: dict[str, Any]) -> dict[str, float]:
    operations = max(row["operations"], 1)
    return {
        TIME: row["cpu_time"] * row["iterations"] / operations,
        "allocations": row["allocations"] / operations,
        **{name: row[name] for name in PER_REPETITION if name in row},
    }


def describe_machine(context: dict[str, Any]) -> dict[str, str]:
    return {
        "processor": read_field("/proc/cpuinfo", "model name") or platform.machine(),
        "kernel": platform.release(),
        "max_map_count": Path("/proc/sys/vm/max_map_count").read_text().strip(),
        "compiler": context["compiler"],
        "build_type": context["build_type"],
        "boost": context["boost"].replace("_", "."),
    }
