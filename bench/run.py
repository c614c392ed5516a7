#!/usr/bin/env python3
"""Measures weft against its targets and its peers. A missed target is reported; only wrong work is a failure."""

import argparse
import json
import re
import sys
from pathlib import Path

from driver import chart, tables
from driver.measure import Bench, pin_to_one_core
from driver.results import BenchError, Results
from driver.targets import TARGETS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "program", type=Path, help="weft-bench, or a .json file of earlier results to show again"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--full", action="store_true", help="run the whole comparison, and print all its tables"
    )
    mode.add_argument("--smoke", action="store_true", help="only check each workload's work, at a tiny size")
    parser.add_argument(
        "--filter", metavar="REGEX", default="", help="select cases, named work/contender/size"
    )
    parser.add_argument("--json", metavar="FILE", type=Path, help="write every sample and target here")
    parser.add_argument("--chart", metavar="FILE", type=Path, help="draw the comparison here, as SVG")
    arguments = parser.parse_args()
    try:
        arguments.filter = re.compile(arguments.filter)
    except re.error as error:
        parser.error(f"--filter is not a regular expression: {error}")
    if arguments.smoke and (arguments.json or arguments.chart):
        parser.error("--smoke measures nothing, so it has no --json or --chart")
    if arguments.program.suffix == ".json" and (arguments.smoke or arguments.filter.pattern):
        parser.error("--smoke and --filter need weft-bench, not earlier results")
    for output in (arguments.json, arguments.chart):
        if output and not output.parent.is_dir():
            parser.error(f"cannot write {output}: there is no directory {output.parent}")
    return arguments


def obtain_results(arguments: argparse.Namespace) -> Results:
    if arguments.program.suffix == ".json":
        return Results.from_json(arguments.program.read_text(encoding="utf-8"))
    bench = Bench(arguments.program)
    wanted = {case for case in bench.cases if arguments.filter.search(str(case))}
    if not wanted:
        raise BenchError(f"no case matches; `{arguments.program} --benchmark_list_tests` lists them")
    if arguments.smoke:
        bench.smoke(arguments.filter)
        return bench.results
    if not arguments.full:
        # A target needs its yardstick, whether or not the filter names that.
        rows = [row for target in TARGETS for row in target.rows if not row.full_only]
        wanted = {case for row in rows if wanted & set(row.cases) for case in row.cases}
        if not wanted:
            raise BenchError("no target of the short table uses the matching cases; add --full")
    pin_to_one_core()
    bench.measure([case for case in bench.cases if case in wanted])
    return bench.results


def report(results: Results, arguments: argparse.Namespace) -> None:
    if arguments.smoke:
        sections = [f"{len(results.runs)} workloads did exactly their work."]
    elif results.runs:
        sections = [tables.heading(results), tables.targets(results)]
        sections += [*tables.comparison(results), tables.quoted(results)] if arguments.full else []
    else:
        sections = []
    print("\n\n".join(filter(None, [*sections, tables.skips(results)])))

    document = results.to_json()
    document["targets"] = [
        {
            "label": target.title(results),
            "unit": target.unit,
            "target": target.goal(),
            "measured": measured._asdict() if (measured := target.measured(results)) else None,
            "result": target.verdict(results),
        }
        for target in TARGETS
        if target.applies_to(results)
    ]
    text = json.dumps(document, indent=1) + "\n"
    if arguments.json:
        arguments.json.write_text(text, encoding="utf-8")
    if arguments.chart:
        arguments.chart.write_text(chart.draw(Results.from_json(text)), encoding="utf-8")


def main() -> None:
    arguments = parse_arguments()
    try:
        report(obtain_results(arguments), arguments)
    except (BenchError, OSError) as error:
        sys.exit(f"run.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
