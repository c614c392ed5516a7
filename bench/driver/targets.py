"""What weft aims for, and how each aim is worked out from the results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from driver.results import TIME, Case, Results, Spread

BUSY = Case("busy", "weft", 1_000)


@dataclass(frozen=True)
class Row:
    """One measurement: a figure of a case, or a ratio of two cases' times."""

    name: str
    cases: tuple[Case, ...]
    samples: Callable[[Results], list[float]]
    figure: str = TIME
    full_only: bool = False

    def was_tried(self, results: Results) -> bool:
        return all(
            case in results.runs or case in results.skipped or case.contender in results.missing_peers
            for case in self.cases
        ) and any(case in results.runs or case in results.skipped for case in self.cases)


@dataclass(frozen=True)
class Target:
    """A limit on each of some rows, and so on the worst of them. With no limit, it is only reported."""

    label: str
    unit: str
    rows: tuple[Row, ...]
    at_most: float | None

    def spreads(self, results: Results) -> dict[str, Spread]:
        return {
            row.name: Spread.of(row.samples(results))
            for row in self.rows
            if all(case in results.runs for case in row.cases)
        }

    def measured(self, results: Results) -> Spread | None:
        return max(self.spreads(results).values(), default=None)

    def title(self, results: Results) -> str:
        """The label, with the worst row, and how many were measured if that was not all."""
        spreads = self.spreads(results)
        if len(self.rows) == 1 or not spreads:
            return self.label
        count = len(self.rows) if len(spreads) == len(self.rows) else f"{len(spreads)} of {len(self.rows)}"
        if len(spreads) > 1 and len(set(spreads.values())) == 1:
            return f"{self.label} ({count} rows, all alike)"
        return f"{self.label} ({count} rows, worst: {max(spreads, key=spreads.__getitem__)})"

    def goal(self) -> str:
        return "" if self.at_most is None else f"≤ {self.at_most:g}"

    def verdict(self, results: Results) -> str:
        measured = self.measured(results)
        if measured is None:
            return "skipped"
        return "" if self.at_most is None else "met" if measured.median <= self.at_most else "missed"

    def applies_to(self, results: Results) -> bool:
        """Whether the run tried to measure it."""
        return any(row.was_tried(results) for row in self.rows)


def weft(work: str, size: int = 1_000) -> Case:
    return Case(work, "weft", size)


def name_of(case: Case) -> str:
    return case.work if case.size == 1_000 else f"{case.work}/{case.size}"


def ratio(case: Case, base: Case) -> Row:
    return Row(name_of(case), (case, base), lambda results: results.ratios(case, base))


def amount(case: Case, figure: str, per: float = 1) -> Row:
    def samples(results: Results) -> list[float]:
        return [value / per for value in results.values(case, figure)]

    return Row(name_of(case), (case,), samples, figure)


def target(label: str, unit: str, at_most: float | None, *rows: Row) -> Target:
    return Target(label, unit, rows, at_most)


def yields(label: str, at_most: float, *works: str) -> Target:
    """A cost among 1,000, in yield_()s that all wait at one line."""
    return target(label, "yield_()s", at_most, *(ratio(weft(work), BUSY) for work in works))


def against(peer: str, cases: Iterable[Case]) -> list[Row]:
    return [ratio(case, case._replace(contender=peer)) for case in cases]


def memory(size: int) -> Row:
    return replace(amount(weft("busy", size), "resident_bytes", 1024 * size), full_only=size > 10_000)


def kept(work: str) -> list[Row]:
    return [amount(case, "kept_percent") for case in (weft(work, 10_000), weft(f"{work}_deep", 100))]


def total(label: str, case: Case, unit: str) -> Target:
    """The time for all of the case's size."""
    return target(label, unit, None, amount(case, TIME, {"µs": 1e3, "ms": 1e6}[unit] / case.size))


PHASES = ("fixed_update", "late_update", "end_of_frame", "added_phase")
TWEENS = ("tween", "tween_unscaled", "tween_real", "tween_fixed")
PLAIN_STOPS = ("stop_yield", "stop_timer", "stop_tween", "stop_event")
CHECKPOINTS = ("checkpoint_save", "checkpoint_restore")
# The rows of the manual's comparison with the peers.
COMPARED = (
    *map(weft, ("level", "busy", "afresh8", "tween", "timers", "due", "polled", "event", "race")),
    *map(weft, ("start", "churn", "stop", "generator", "channel", "mutex")),
    *map(weft, ("swept_level", "swept_busy", "swept_due", "swept_tween")),
    *(weft(work, 100_000) for work in ("busy", "tween", "timers")),
)
ALLOCATION_FREE = (
    *("busy", *PHASES, *TWEENS, "tween_chain", "polled", "update", "generator", "over", "every", "run_while"),
    *("due", "timers", "event", "signal", "race", "race_won", "mutex", "mutex_held", "channel"),
    *("start", "churn", "join", "in_time", "timeout", "when_all", *CHECKPOINTS),
)
GROWING_WORK = (
    *("start", "stop_all", "pause", "skip", "find", "snapshot", "held_skips", "when_all", "post"),
    "skip_pauses",
    *("tree", "tree_pause", "tree_end", "owner_end", "by_name", "spawn", "call", "named_lock"),
    *("chain", "chain_end", "held", "nested_run_while"),
    *("event", "channel", "signal", "mutex_pairs"),
)

TARGETS = [
    target("a level of varied scripts", "times the plain scheduler", 1, *against("context", [weft("level")])),
    target("ahead of Boost.Fiber", "times its time", 1, *against("fiber", COMPARED)),
    yields("yield_() at four lines", 1.2, "four_sites"),
    yields("yield_(), then another", 2.3, "yield_yield"),
    yields("a wait for a phase", 1.5, *PHASES),
    yields("a frame of a tween", 0.5, *TWEENS),
    yields("a wake by an Event", 2.3, "event"),
    yields("an Event, then yield_()", 3.3, "event_yield"),
    yields("a wake by a Signal", 3, "signal"),
    yields("a due timer, then yield_()", 5.2, "due_yield"),
    yields("a race that the Event wins", 3.4, "race_won"),
    yields("a Mutex held over yield_()", 9, "mutex_held"),
    yields("start and join", 13, "join"),
    yields("with_timeout of a function that finishes", 22, "in_time"),
    yields("when_all of two functions", 36, "when_all"),
    yields("a stop with nothing to unwind", 15, *PLAIN_STOPS),
    yields("a stop with a destructor", 75, "stop"),
    target("no allocation", "allocations", 0, *(amount(weft(work), "allocations") for work in ALLOCATION_FREE)),
    target("memory with page tables", "KiB each", 5.5, *map(memory, (10_000, 100_000, 1_000_000))),
    target("memory growth over a million races", "KiB", 256, amount(weft("race_memory", 1_000_000), "grown_kib")),
    target("memory kept after trim()", "% of the peak", 10, *kept("trim")),
    target("memory kept after a quiet minute", "% of the peak", 50, *kept("decay")),
    target(
        "sleepers cost nothing",
        "empty frames",
        2,
        *(ratio(weft(work, 100_000), weft("sleepers", 0)) for work in ("sleepers", "idle_owners")),
    ),
    target("a checkpoint", "memcpys", 1.5, *(ratio(weft(work), weft("checkpoint_memcpy")) for work in CHECKPOINTS)),
    # Anything quadratic gives 10; the caches alone give up to 4.
    target(
        "growth from 500 to 5,000",
        "times the cost for each",
        4,
        *(ratio(weft(f"grow_{work}", 5_000), weft(f"grow_{work}", 500)) for work in GROWING_WORK),
    ),
]

# What the manual quotes in other units than nanoseconds for each. Only --full prints these.
QUOTED = [
    total("unloading 15,000 scripts", weft("unload", 15_000), "ms"),
    total("saving 10,000 scripts", weft("save", 10_000), "ms"),
    total("loading 10,000 scripts", weft("load", 10_000), "ms"),
    *(
        figure
        for size in (100, 1_000, 10_000)
        for figure in (
            target(f"a checkpoint of {size:,}", "MB", None, amount(weft("checkpoint_save", size), "checkpoint_bytes", 1e6)),
            total(f"its save, {size:,}", weft("checkpoint_save", size), "µs"),
            total(f"its restore, {size:,}", weft("checkpoint_restore", size), "µs"),
            total(f"a memcpy of as much, {size:,}", weft("checkpoint_memcpy", size), "µs"),
            total(f"a rewind of 8 frames, {size:,}", weft("rewind", size), "ms"),
        )
    ),
]

ROWS = [row for each in (*TARGETS, *QUOTED) for row in each.rows]
