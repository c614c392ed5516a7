"""The results as Markdown, aligned so that it also reads well in a terminal."""

from collections.abc import Callable, Iterator

from driver.results import CONTENDERS, Case, Results, Spread, number
from driver.targets import BUSY, QUOTED, TARGETS

# Below this, a process's fixed costs would hide what a coroutine takes.
FEWEST_FOR_MEMORY = 10_000
BATCHED_WORK = ("generator", "start")


def table(header: list[str], rows: list[list[str]], right_aligned: range) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (
            cell.rjust(widths[index]) if index in right_aligned else cell.ljust(widths[index])
            for index, cell in enumerate(cells)
        )
        return f"| {' | '.join(padded)} |"

    rule = [
        "-" * (width - 1) + (":" if index in right_aligned else "-") for index, width in enumerate(widths)
    ]
    return "\n".join(map(line, [header, rule, *rows]))


def with_spread(spread: Spread) -> str:
    return number(spread.median) + (f" ±{spread.percent:.0f}%" if spread.high > spread.low else "")


def heading(results: Results) -> str:
    text = "{processor}, Linux {kernel}, {compiler} ({build_type}), Boost {boost}, vm.max_map_count {max_map_count}."
    text = text.format_map(results.context)
    if BUSY in results.runs:
        text += f"\nA yield_() takes {with_spread(results.spread(BUSY))} ns, with 1,000 scripts at one line."
    return text


def skips(results: Results) -> str:
    lines = [
        f"Skipped {CONTENDERS[peer]}: not installed when weft-bench was built."
        for peer in results.missing_peers
    ]
    return "\n".join(lines + [f"Skipped {case}: {reason}" for case, reason in results.skipped.items()])


def targets(results: Results) -> str:
    rows = []
    for target in TARGETS:
        if target.applies_to(results):
            measured = target.measured(results)
            shown = with_spread(measured) if measured else ""
            rows.append([target.title(results), shown, target.goal(), target.unit, target.verdict(results)])
    if not rows:
        return ""
    verdicts = [row[-1] for row in rows]
    count = ", ".join(
        f"{verdicts.count(word)} {word}" for word in ("met", "missed", "skipped") if word in verdicts
    )
    return f"{table(['work', 'measured', 'target', 'in', 'result'], rows, range(1, 3))}\n\n{count}"


def quoted(results: Results) -> str:
    rows = [
        [figure.label, with_spread(measured), figure.unit]
        for figure in QUOTED
        if (measured := figure.measured(results))
    ]
    return f"### Totals\n\n{table(['work', 'measured', 'in'], rows, range(1, 2))}" if rows else ""


def comparison(results: Results) -> Iterator[str]:
    """One table for each kind of figure: a row for each work and size, a column for each contender."""

    def time(case: Case) -> str:
        return with_spread(results.spread(case))

    def against_weft(case: Case) -> str:
        base = case._replace(contender="weft")
        if case == base or base not in results.runs:
            return ""
        return number(Spread.of(results.ratios(case, base)).median)

    def worst_frame(case: Case) -> str:
        worst = results.values(case, "worst_frame_ns")
        if not worst or case.size < 1_000 or case.work in (*BATCHED_WORK, "sleepers", "idle_owners"):
            return ""
        return number(Spread.of(worst).median / 1000)

    def resident(case: Case) -> str:
        values = results.values(case, "resident_bytes")
        if not values or case.size < FEWEST_FOR_MEMORY:
            return ""
        return number(Spread.of(values).median / case.size / 1024)

    for title, cell in (
        ("Nanoseconds for each: median ± half the interquartile range", time),
        ("Time as a multiple of weft's: above 1, weft is faster", against_weft),
        ("Worst frame, in microseconds", worst_frame),
        ("Resident memory with page tables, in KiB for each coroutine", resident),
    ):
        if text := grid(results, cell):
            yield f"### {title}\n\n{text}"


def grid(results: Results, cell: Callable[[Case], str]) -> str:
    works = list(results.titles)
    cells = {case: text for case in results.runs if (text := cell(case))}
    columns = [name for name in CONTENDERS if any(case.contender == name for case in cells)]
    rows = []
    for work, size in sorted(
        {(case.work, case.size) for case in cells}, key=lambda row: (works.index(row[0]), row[1])
    ):
        cases = [Case(work, name, size) for name in columns]
        shown = ["skipped" if case in results.skipped else cells.get(case, "") for case in cases]
        rows.append([results.titles[work], f"{size:,}", *shown])
    header = ["work", "size", *(CONTENDERS[name] for name in columns)]
    return table(header, rows, range(1, len(header))) if rows else ""
