"""Tests of run.py, against a stand-in for weft-bench whose figures are known."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from driver.measure import schedule
from driver.results import Case, Results, Run, Spread
from driver.targets import BUSY, TARGETS, weft, yields

STAND_IN = """
import json, re, sys
if "--benchmark_list_tests" in sys.argv:
    print(*CASES, sep="\\n")
    sys.exit()
pattern = next(word.split("=", 1)[1] for word in sys.argv if word.startswith("--benchmark_filter"))
rows = []
for name, outcome in CASES.items():
    if not re.search(pattern, name + "/"):
        continue
    if outcome is None:
        sys.exit("out of luck")
    row = {"name": name, "run_type": "iteration", "label": "Work", "allocations": 0}
    if isinstance(outcome, str):
        rows.append({**row, "error_occurred": True, "error_message": outcome})
    else:
        rows.append({**row, "iterations": 2, "operations": 20, "cpu_time": outcome * 10})
context = {"compiler": "<c&c>", "build_type": "release", "boost": "1_74"}
print(json.dumps({"context": context, "benchmarks": rows}))
"""


def timed(*runs: tuple[float, float]) -> list[Run]:
    return [Run(at, {"ns": [time]}) for at, time in runs]


class Statistics(unittest.TestCase):
    def test_a_ratio_survives_the_machine_slowing_down(self) -> None:
        case = Case("busy", "weft", 100)
        results = Results(runs={case: timed((1, 5), (9, 15)), BUSY: timed((0, 10), (5, 99), (8, 30))})
        self.assertEqual(results.ratios(case, BUSY), [0.5, 0.5])

    def test_one_outlier_moves_neither_median_nor_spread(self) -> None:
        self.assertEqual(Spread.of([9, 10, 11, 8, 1000]), Spread(10, 9, 11))

    def test_a_target_is_judged_by_its_worst_row_and_names_it(self) -> None:
        target = yields("waits", 2, "a", "b", "c")
        results = Results(runs={BUSY: timed((0, 10)), weft("a"): timed((0, 15))})
        self.assertEqual(target.verdict(results), "met")
        self.assertEqual(target.title(results), "waits (1 of 3 rows, worst: a)")
        results.runs |= {weft("b"): timed((0, 25)), weft("c"): timed((0, 5))}
        self.assertEqual(target.verdict(results), "missed")
        self.assertEqual(target.title(results), "waits (3 rows, worst: b)")

    def test_one_row_lost_to_boost_fiber_misses_the_target(self) -> None:
        target = next(each for each in TARGETS if "Boost.Fiber" in each.label)
        cases = [case for row in target.rows for case in row.cases]
        results = Results(runs={case: timed((0, 1 if case.contender == "weft" else 2)) for case in cases})
        self.assertEqual(target.verdict(results), "met")
        results.runs[weft("timers", 100_000)] = timed((0, 3))
        self.assertEqual(target.verdict(results), "missed")
        self.assertIn("worst: timers/100000", target.title(results))

    def test_the_yardstick_runs_beside_each_of_its_users(self) -> None:
        self.assertEqual(schedule([weft("join"), weft("signal")])[:4], [BUSY, weft("join"), BUSY, weft("signal")])

    def test_contenders_take_turns_and_swap_places(self) -> None:
        first, second = Case("level", "weft", 1_000), Case("level", "fiber", 1_000)
        self.assertEqual(schedule([first, second])[:4], [first, second, second, first])


class CommandLine(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def drive(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", str(Path(__file__).resolve().with_name("run.py")), *arguments]
        return subprocess.run(command, cwd=self.directory, capture_output=True, text=True, check=False)

    def measure(self, outcome: float | str | None, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs a weft-bench in which the level has this outcome under weft, and all else takes 10 ns."""
        cases = {"level/weft/1000": outcome, "level/context/1000": 10, str(BUSY): 10, "unload/weft/15000": 10}
        program = self.directory / "weft-bench"
        program.write_text(f"#!{sys.executable} -S\nCASES = {cases!r}{STAND_IN}")
        program.chmod(0o755)
        return self.drive("weft-bench", *arguments)

    def test_a_target_is_met_or_missed_and_neither_is_a_failure(self) -> None:
        for time, row in ((5, r"0\.50 .* met"), (12, r"1\.20 .* missed")):
            process = self.measure(time)
            self.assertRegex(process.stdout, rf"varied scripts +\| +{row}")
            self.assertEqual(process.returncode, 0)

    def test_missing_peers_and_sizes_out_of_reach_are_named(self) -> None:
        output = self.measure("skipped: too many").stdout
        self.assertIn("Skipped LuaJIT", output)
        self.assertIn("Skipped level/weft/1000: too many", output)
        self.assertRegex(output, r"varied scripts +\|.* skipped")

    def test_wrong_work_or_a_crash_fails_the_run(self) -> None:
        for outcome, message in (("wrong work", "level/weft/1000: wrong work"), (None, "out of luck")):
            process = self.measure(outcome, "--smoke")
            self.assertIn(message, process.stderr)
            self.assertEqual(process.returncode, 1)

    def test_saved_results_give_the_same_tables_and_a_valid_chart(self) -> None:
        first = self.measure(5, "--full", "--json", "out.json")
        self.assertEqual(self.drive("out.json", "--full", "--chart", "out.svg").stdout, first.stdout)
        saved = json.loads((self.directory / "out.json").read_text())
        self.assertEqual(saved["cases"]["level/weft/1000"]["ns"]["median"], 5)
        words = "".join(ElementTree.parse(self.directory / "out.svg").getroot().itertext())
        self.assertIn("5.00", words)
        self.assertIn("<c&c>", words)

    def test_only_the_full_run_prints_totals(self) -> None:
        self.assertRegex(self.measure(5, "--full").stdout, r"unloading 15,000 scripts +\| +0\.15 \| ms")
        self.assertNotIn("unloading", self.measure(5).stdout)

    def test_bad_arguments_are_explained(self) -> None:
        self.assertIn("not a regular expression", self.measure(5, "--filter", "(").stderr)
        self.assertIn("no case matches", self.measure(5, "--filter", "nothing").stderr)
        self.assertIn("no directory", self.measure(5, "--json", "absent/out.json").stderr)
        (self.directory / "other.json").write_text("[]")
        self.assertIn("not a results file", self.drive("other.json").stderr)


if __name__ == "__main__":
    unittest.main()
