"""What weft aims for, and how each aim is worked out from the results."""

from collections.abc import Callable
from dataclasses import dataclass

from driver.results import CONTENDERS, TIME, Case, Results, Spread

ROUND_TRIP = Case("switch", "context", 1_000)
CHECKPOINT_COPY = Case("checkpoint_memcpy", "weft", 1_000)


@dataclass(frozen=True)
class Target:
    label: str
    unit: str
    cases: tuple[Case, ...]
    samples: Callable[[Results], list[float]]
    at_most: float | None = None
    at_least: float | None = None
    figure: str = TIME
    full_only: bool = False

    def measured(self, results: Results) -> Spread | None:
        return Spread.of(self.samples(results)) if all(case in results.runs for case in self.cases) else None

    def goal(self) -> str:
        if self.at_most is not None:
            return f"≤ {self.at_most:g}"
        return "" if self.at_least is None else f"≥ {self.at_least:g}"

    def verdict(self, results: Results) -> str:
        measured = self.measured(results)
        if measured is None:
            return "skipped"
        if self.at_most is not None:
            return "met" if measured.median <= self.at_most else "missed"
        return "" if self.at_least is None else "met" if measured.median >= self.at_least else "missed"

    def applies_to(self, results: Results) -> bool:
        """Whether the run tried to measure it."""
        return all(
            case in results.runs or case in results.skipped or case.contender in results.missing_peers
            for case in self.cases
        )


def weft(work: str, size: int) -> Case:
    return Case(work, "weft", size)


def cost(label: str, case: Case, base: Case, unit: str, at_most: float | None) -> Target:
    return Target(label, unit, (case, base), lambda results: results.ratios(case, base), at_most)


def round_trips(label: str, work: str, size: int, at_most: float) -> Target:
    return cost(label, weft(work, size), ROUND_TRIP, "round trips", at_most)


def faster(label: str, work: str, size: int, peer: str, at_least: float) -> Target:
    cases = Case(work, peer, size), weft(work, size)
    label = f"{label}, against {CONTENDERS[peer]}"
    return Target(label, "times faster", cases, lambda results: results.ratios(*cases), at_least=at_least)


def amount(label: str, case: Case, figure: str, unit: str, at_most: float | None, per: float = 1) -> Target:
    def samples(results: Results) -> list[float]:
        return [value / per for value in results.values(case, figure)]

    return Target(label, unit, (case,), samples, at_most, figure=figure)


def memory(size: int, at_most: float) -> Target:
    label = f"memory with page tables, {size:,} live"
    return amount(label, weft("busy", size), "resident_bytes", "KiB each", at_most, per=1024 * size)


def kept(label: str, work: str, size: int, at_most: float | None) -> Target:
    return amount(f"memory kept {label}", weft(work, size), "kept_percent", "% of the peak", at_most)


def scaling(work: str, size: int) -> Target:
    """weft's growth in cost per coroutine from `size` to ten times as many, over the plain scheduler's."""
    small = weft(work, size), Case(work, "context", size)
    large = weft(work, 10 * size), Case(work, "context", 10 * size)

    def samples(results: Results) -> list[float]:
        before = Spread.of(results.ratios(*small)).median
        return [after / before for after in results.ratios(*large)]

    label = f"growth of {work}, {size:,} to {10 * size:,}"
    return Target(label, "times the plain scheduler's", small + large, samples, 1, full_only=size > 1_000)


def against_plain(work: str, size: int, at_most: float) -> Target:
    base = Case(work, "context", size)
    return cost(f"{work}, {size:,}", weft(work, size), base, "times the plain scheduler", at_most)


def total(label: str, work: str, size: int, at_most: float) -> Target:
    return amount(label, weft(work, size), TIME, "ms", at_most, per=1e6 / size)


def growth(work: str, size: int, at_most: float) -> Target:
    """The cost for each among ten times as many. Anything quadratic gives 10; the caches alone give up to 4."""
    label = f"growth of {work.removeprefix('grow_')}, {size:,} to {10 * size:,}"
    return cost(label, weft(work, 10 * size), weft(work, size), "times the cost for each", at_most)


SPEED_UPS: dict[str, dict[int, float]] = {
    "context": {1_000: 1.7, 10_000: 1.7, 100_000: 2},
    "coroutine2": {1_000: 1.7, 10_000: 1.7, 100_000: 2},
    "fiber": {100: 4, 1_000: 4, 10_000: 4, 100_000: 2},
    "luajit": {100: 4, 1_000: 4, 10_000: 4, 100_000: 2},
}
SCALED_WORK = ("busy", "stay8", "afresh8", "timers", "polled", "churn", "stop", "race", "mixed")
GROWING_WORK = (
    *("start", "stop_all", "pause", "skip", "find", "snapshot", "held_skips", "when_all", "post"),
    "skip_pauses",
    *("tree", "tree_pause", "tree_end", "owner_end", "by_name", "spawn", "call", "named_lock"),
    *("chain", "chain_end", "held", "nested_run_while"),
    *("event", "channel", "signal", "mutex_pairs"),
)
EMPTY_FRAME = weft("sleepers", 0)
BUSY = weft("busy", 1_000)

# What each may cost among 1,000, in plain yield_()s.
WAITS: dict[str, tuple[str, float | None]] = {
    "fixed_update": ("a wait for FixedUpdate", 1.5),
    "late_update": ("a wait for LateUpdate", 1.5),
    "end_of_frame": ("a wait for EndOfFrame", 1.5),
    "added_phase": ("a wait for a phase of the host's", 1.5),
    "due": ("WaitForSeconds, due in each frame", 3.5),
    "every": ("every, due in each frame", 3.5),
    "timers": ("a wake from WaitForSeconds of 0.1 to 2 s", 7),
    "event": ("a wake by an Event", 3),
    "signal": ("a wake by a Signal", 3.5),
    "run_while": ("yield_() under run_while", 2),
    "over": ("a turn of over", 1.5),
    "tween": ("a frame of tween", 0.5),
    "tween_unscaled": ("a frame of tween, on unscaled time", 0.5),
    "tween_real": ("a frame of tween, on real time", 0.5),
    "tween_fixed": ("a step of tween, on fixed time", 0.5),
    "tween_chain": ("a frame of a chain of tweens of about 1 s", None),
    "update": ("a Behaviour's update()", 0.6),
    "join": ("start and join", 15),
    "in_time": ("with_timeout of a function that finishes", 20),
    "timeout": ("with_timeout of a function that times out", 20),
    "when_all": ("when_all of two functions", 30),
}

TARGETS = [
    *(cost(label, weft(work, 1_000), BUSY, "plain yield_()s", most) for work, (label, most) in WAITS.items()),
    *(
        amount(WAITS[work][0], weft(work, 1_000), "allocations", "allocations", 0)
        for work in ("join", "in_time", "timeout", "when_all")
    ),
    faster("100,000 tweens", "tween", 100_000, "stackless", 1),
    *(
        cost(f"{work}, caches swept", weft(f"swept_{work}", 1_000), weft(work, 1_000), "times warm", None)
        for work in ("busy", "due", "event", "tween", "mixed")
    ),
    cost("1,000 busy", BUSY, Case("busy", "ring", 1_000), "times a bare ring", 1.15),
    cost("100 busy", weft("busy", 100), Case("busy", "ring", 100), "times a bare ring", None),
    round_trips("10,000 busy", "busy", 10_000, 1),
    cost("only touching 10,000 stacks", Case("touch", "floor", 10_000), ROUND_TRIP, "round trips", None),
    round_trips("1,000 staying 8 calls deep", "stay8", 1_000, 2.5),
    round_trips("1,000 calling 8 deep afresh", "afresh8", 1_000, 2.5),
    round_trips("a generator's element", "generator", 1_000, 1.2),
    round_trips("start and finish", "start", 1_000, 4),
    amount("start and finish", weft("start", 1_000), "allocations", "allocations", 0),
    amount("a resume", BUSY, "allocations", "allocations", 0),
    *(
        faster(f"{size:,} busy", "busy", size, peer, factor)
        for peer, factors in SPEED_UPS.items()
        for size, factor in factors.items()
    ),
    faster("8 deep afresh", "afresh8", 1_000, "stackless", 5),
    faster("100,000 timers", "timers", 100_000, "context", 2),
    cost("a stop", weft("stop", 1_000), Case("stop", "throw", 1_000), "plain throws", 1.1),
    *(
        round_trips(f"a stop with nothing to unwind, in {place}", f"stop_{work}", 1_000, 15)
        for work, place in {
            "yield": "yield_()",
            "timer": "a timer",
            "tween": "a tween",
            "event": "an event",
        }.items()
    ),
    round_trips("a stop with a destructor, in try_yield()", "stop_try", 1_000, 15),
    round_trips("a new time scale, for each of 10,000 sleepers", "rescale", 10_000, 2),
    cost(
        "unloading 15,000 scripts",
        weft("unload", 15_000),
        weft("unload_throwing", 15_000),
        "of the time by throws",
        0.067,
    ),
    total("unloading 15,000 scripts", "unload", 15_000, 16),
    cost("skipping a scene", weft("skip", 3_600), weft("play", 3_600), "times playing it", 1.5),
    against_plain("race", 1_000, 1.5),
    against_plain("race", 100_000, 1),
    *(against_plain(work, 1_000, 1) for work in ("polled", "start", "churn")),
    faster("a message", "channel", 1_000, "fiber", 2),
    faster("a contended mutex", "mutex", 1_000, "fiber", 2),
    amount("a step of a saved script", weft("step", 1_000), TIME, "µs", 0.5, per=1e3),
    total("saving 10,000 scripts", "save", 10_000, 100),
    total("loading 10,000 scripts", "load", 10_000, 100),
    total("loading 10,000 scripts together", "load_together", 10_000, 100),
    *(growth(work, 10_000, 1.5) for work in ("save", "load", "load_together")),
    amount(
        "a save after a million turns of repeat",
        weft("repeat", 1_000_000),
        "save_growth",
        "times its size after one",
        1,
    ),
    *(
        cost(f"a checkpoint's {act}, 1,000", weft(f"checkpoint_{act}", 1_000), CHECKPOINT_COPY, "memcpys", 1.5)
        for act in ("save", "restore")
    ),
    *(
        amount(f"allocations in {work}", weft(work, 1_000), "allocations", "calls", 0)
        for work in ("checkpoint_save", "checkpoint_restore")
    ),
    cost("a rewind of 8 frames, 1,000", weft("rewind", 1_000), BUSY, "plain ticks", 200),
    *(
        amount(f"a checkpoint of {size:,}", weft("checkpoint_save", size), "checkpoint_bytes", "bytes each", None, size)
        for size in (100, 1_000, 10_000)
    ),
    amount("the inspector over 10,000", weft("inspector", 10_000), TIME, "ms a frame", 1, per=1e6),
    cost("100,000 sleepers", weft("sleepers", 100_000), EMPTY_FRAME, "empty frames", 2),
    cost("100,000 idle owners", weft("idle_owners", 100_000), EMPTY_FRAME, "empty frames", 2),
    cost("10,000 busy owners", weft("busy_owners", 10_000), weft("busy", 10_000), "times ownerless", 1.3),
    cost(
        "stopping one owner of 10,000",
        weft("owner_stop", 10_000),
        weft("owner_stop", 100),
        "times one of 100",
        1.5,
    ),
    cost(
        "a burst of 10,000, pool empty",
        weft("burst_cold", 10_000),
        weft("burst_warm", 10_000),
        "warm bursts",
        None,
    ),
    cost(
        "the same after reserve()",
        weft("burst_reserved", 10_000),
        weft("burst_warm", 10_000),
        "warm bursts",
        2,
    ),
    cost("1,000 busy, tracing off again", weft("trace_off", 1_000), BUSY, "times never traced", 1.05),
    cost("1,000 busy, tracing on", weft("trace_on", 1_000), BUSY, "times never traced", None),
    memory(10_000, 5.5),
    memory(1_000_000, 5),
    amount("memory growth over a million races", weft("race_memory", 1_000_000), "grown_kib", "KiB", 256),
    kept("after a burst and trim()", "trim", 10_000, 10),
    kept("after deep calls and trim()", "trim_deep", 100, 10),
    kept("a minute after a burst", "decay", 10_000, 50),
    kept("a minute after deep calls", "decay_deep", 100, 50),
    *(scaling(work, size) for size in (1_000, 10_000) for work in SCALED_WORK),
    scaling("busy", 100_000),
    *(growth(f"grow_{work}", 500, 4) for work in GROWING_WORK),
]
