"""Plays the recorded duel in each way. Usage: duel_test.py DUEL [--window]"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

DUEL = sys.argv[1]
RECORDING = Path(__file__).with_name("recording.txt")


def command(recording: Path, *options: str) -> list[str]:
    return [DUEL, "--recording", str(recording), *options]


def play(text: str, *options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "recording.txt")
        recording.write_text(text, encoding="utf-8")
        environment = {**os.environ, "SDL_VIDEODRIVER": "dummy"}
        return subprocess.check_output(command(recording, *options), env=environment, text=True, timeout=60)


class Duel(unittest.TestCase):
    def test_both_ends_of_a_bad_line_see_what_a_run_with_no_network_does(self) -> None:
        alone = play(RECORDING.read_text(), "--headless")
        for news in ("player 1 is hit", "player 2 is hit", "blocks", "wins the round", "checksum"):
            self.assertIn(news, alone)

        hosting = command(RECORDING, "--headless", "--host", "0")
        with subprocess.Popen(hosting, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as host:
            try:
                assert host.stdout is not None
                joining = command(RECORDING, "--headless", "--join", host.stdout.readline().split()[-1])
                guest = subprocess.run(joining, capture_output=True, text=True, timeout=100, check=True)
                ends = [host.communicate(timeout=60), (guest.stdout, guest.stderr)]
            finally:
                host.kill()
        for output, rewinds in ends:
            self.assertEqual(output, alone)
            self.assertGreater(int(rewinds.split()[0]), 50)

    def test_the_rewind_key_undoes_a_hit(self) -> None:
        hit = "40 - -\n90 F -\n"
        self.assertIn("is hit", play(hit, "--headless"))
        self.assertEqual(play(hit + "90 < -\n90 R -\n", "--headless"), play("40 - -\n90 R -\n", "--headless"))

    def test_a_recording_from_windows_plays_the_same(self) -> None:
        self.assertEqual(play("\ufeff40 - -\r\n\r\n9 R L\r\n", "--headless"), play("40 - -\n9 R L", "--headless"))

    @unittest.skipUnless("--window" in sys.argv, "it was built without SDL2")
    def test_a_window_changes_nothing(self) -> None:
        self.assertEqual(play("60 F LJ\n"), play("60 F LJ\n", "--headless"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
