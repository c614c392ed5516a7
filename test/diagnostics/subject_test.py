"""Runs subject.cpp as a child process and under gdb. Usage: subject_test.py SUBJECT GDB_SCRIPT [TEST...]"""

import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import unittest

SUBJECT, SCRIPT = sys.argv[1:3]
CRASHED = -signal.SIGSEGV
BOSS = r"coroutine #\d 'boss' \(started at .*subject\.cpp:\d+\)"


def run(*command: str, guard: str = "") -> tuple[int, str]:
    done = subprocess.run(
        command,
        env={**os.environ, "WEFT_STACK_GUARD": guard},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=100,
        check=False,
    )
    return done.returncode, done.stdout


class Overflow(unittest.TestCase):
    def check(self, steps: str, status: int, output: str) -> None:
        for guard in ("", "mprotect"):
            with self.subTest(steps=steps, guard=guard):
                result = run(SUBJECT, *steps.split(), guard=guard)
                self.assertEqual(result[0], status, result[1])
                self.assertRegex(result[1], rf"\A{output}\Z")

    def check_report(self, steps: str, status: int = CRASHED) -> None:
        self.check(
            steps, status, rf"weft: stack overflow in {BOSS}.* 65536 bytes .*StartOptions::stack_size.*\n"
        )

    def test_it_names_the_coroutine_and_its_stack_size_and_then_crashes(self) -> None:
        self.check_report("install recursion")

    def test_a_frame_larger_than_the_guard_does_not_jump_over_it(self) -> None:
        self.check_report("install leap")

    def test_a_callback_on_a_coroutines_stack_is_covered(self) -> None:
        self.check_report("install callback")

    def test_threads_are_covered_whenever_they_began(self) -> None:
        self.check_report("install thread")
        self.check_report("older-thread")

    def test_generators_are_covered(self) -> None:
        body = "weft: stack overflow in a generator's body"
        self.check("install generator", CRASHED, rf"{body}, stepped by {BOSS}.* 32768 bytes .*Generator.*\n")
        self.check("install generator-thread", CRASHED, rf"{body}\. .*\n")

    def test_the_hosts_handler_gets_the_overflow_after_one_report(self) -> None:
        self.check_report("host install install recursion", 42)

    def test_other_faults_go_on_in_silence(self) -> None:
        self.check("install other-fault", CRASHED, "")
        self.check("install signal", CRASHED, "")
        self.check("host install other-fault", 0, "recovered\n")

    def test_nothing_is_installed_unasked(self) -> None:
        self.check("recursion", CRASHED, "")


class Names(unittest.TestCase):
    def test_a_dump_names_local_functions_with_no_debug_information(self) -> None:
        output = run(SUBJECT, "dump")[1]
        self.assertRegex(output, r'(?s)"reader".*swing_door.*enter_castle.*read_numbers')
        self.assertRegex(output, r"(?s)squire.* KiB\n    [^\n]*(start_cast|operator\(\)).*reader")
        self.assertNotIn("weft::detail", output)

    def test_the_offsets_in_a_stripped_programs_dump_lead_to_its_functions(self) -> None:
        for program in (SUBJECT, SUBJECT + "-fixed"):
            with self.subTest(program), tempfile.TemporaryDirectory() as folder:
                stripped = os.path.join(folder, "stripped")
                run("strip", "-o", stripped, program)
                offsets = re.findall(r"stripped\+(0x\w+)", run(stripped, "dump")[1])
                self.assertIn("swing_door", run("addr2line", "-f", "-e", program, "0", *offsets)[1])


def gdb(commands: list[str], *files: str, guard: str = "") -> str:
    options = [word for command in commands for word in ("-ex", command)]
    return run(
        "gdb",
        "-batch",
        "-nx",
        "-iex",
        "set debuginfod enabled off",
        "-x",
        SCRIPT,
        *options,
        *files,
        guard=guard,
    )[1]


class Gdb(unittest.TestCase):
    LOOK = ("weft list", "weft bt 1", "weft bt 3", "weft bt 4", "weft bt 9")

    def check_look(self, output: str) -> None:
        line = r"\S*subject\.cpp:\d+"
        frames = r"(?:#\d+ .*\n)*"
        for pattern in (
            rf'1 "knight" waits for a timer at {line}; started at {line}\n2 ',
            r'2 "a \\"squire\\" with a name too long to be short" waits for coroutine 1 ',
            rf'1 "knight".*\n{frames}.*swing_door.*\n.*enter_castle.*\n{frames}3 ',
            rf'3 "reader" \[paused\].*\n{frames}.*enter_castle.*\n{frames}.*read_numbers.*\n{frames}4 ',
            rf'4 "caller" running on thread 1.*\n{frames}.*call_debugger',
            "no live coroutine has the id '9'",
        ):
            self.assertRegex(output, pattern)
        self.assertNotIn("Python Exception", output)

    def test_a_live_program_and_its_core_file_are_shown_and_the_program_goes_on(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            core = os.path.join(folder, "core")
            commands = ["weft list", "run debugger", *self.LOOK, f"gcore {core}", "bt", "continue"]
            live = gdb(commands, SUBJECT)
            self.assertIn("run the program, or load a core file", live)
            self.check_look(live)
            self.assertRegex(live, r"(?s)Saved corefile.*call_debugger.*ended in frame 20\n")
            self.assertLess(os.path.getsize(core), 64 << 20)
            self.check_look(gdb(list(self.LOOK), SUBJECT, core))

    def test_a_coroutine_that_has_overflowed_is_shown(self) -> None:
        output = gdb(["run recursion", "weft bt 2"], SUBJECT)
        self.assertRegex(output, r'2 "boss" running on thread 1.*\n(#\d+ .*recurse.*\n)+#256 \.\.\.')


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
