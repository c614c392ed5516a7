"""Runs debugged.cpp under gdb. Usage: gdb_test.py PROGRAM GDB_SCRIPT"""

import subprocess
import sys
import unittest

PROGRAM, SCRIPT = sys.argv[1:3]


class Gdb(unittest.TestCase):
    def test_shows_the_scripts_of_the_host_and_of_each_simulation(self) -> None:
        commands = [f"source {SCRIPT}", "run", "weft list", "weft bt sim1:1", "weft bt sim2:1"]
        arguments = ["gdb", "-batch", "-nx", *(word for command in commands for word in ("-ex", command))]
        done = subprocess.run([*arguments, PROGRAM], capture_output=True, text=True, timeout=100, check=False)
        listed = r'(?m)^1 "menu" waits.*\nsim1:1 "sentry" waits for a timer.*\nsim2:1 "sentry"'
        self.assertRegex(done.stdout, listed, done.stderr)
        self.assertEqual(done.stdout.count("guard_the_gate"), 2, done.stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
