"""Plays the recorded duel in each way. Usage: duel_test.py DUEL [--window]"""

import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DUEL = sys.argv[1]
# At its end the second player blocks by fits, so many a hit is guessed wrongly.
MATCH = Path(__file__).with_name("recording.txt").read_text() + "3 F B\n2 F -\n" * 400


def command(recording: Path, *options: str) -> list[str]:
    return [DUEL, "--recording", str(recording), *options]


def play(text: str, *options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "recording.txt")
        recording.write_text(text, encoding="utf-8")
        environment = {**os.environ, "SDL_VIDEODRIVER": "dummy"}
        return subprocess.check_output(command(recording, *options), env=environment, text=True, timeout=60)


@contextmanager
def running(*options: str, **environment: str) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    with tempfile.NamedTemporaryFile("w") as recording:
        print(MATCH, file=recording, flush=True)
        arguments = command(Path(recording.name), "--headless", *options)
        with subprocess.Popen(arguments, bufsize=0, stdout=pipe, stderr=pipe, env=os.environ | environment) as process:
            try:
                yield process
            finally:
                process.kill()


def next_line(process: subprocess.Popen[bytes]) -> str:
    assert process.stdout is not None
    return process.stdout.readline().decode()


def end_of(process: subprocess.Popen[bytes]) -> list[str]:
    return [text.decode() for text in process.communicate(timeout=100)]


class Duel(unittest.TestCase):
    def test_unlike_machines_and_a_late_spectator_see_what_a_run_with_no_network_does(self) -> None:
        alone = play(MATCH, "--headless")
        for news in ("player 1 is hit", "player 2 is hit", "blocks", "wins the round", "checksum"):
            self.assertIn(news, alone)

        with tempfile.TemporaryDirectory() as locales, running("--host", "0", "--spectator", "0") as host:
            subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", f"{locales}/de_DE"], check=True)
            other = {"LOCPATH": locales, "LC_ALL": "de_DE", "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"}
            port, watching_port = next_line(host).split()[-1], next_line(host).split()[-1]
            with running("--join", port, "--round-down", **other) as guest:
                early = "".join(next_line(host) for _ in range(5))
                with running("--watch", watching_port) as spectator:
                    late, hosts_counts = end_of(host)
                    seen, guests_counts = end_of(guest)
                    self.assertEqual([early + late, seen, end_of(spectator)[0]], [alone] * 3)
        mistakes = 0
        for counts in (hosts_counts, guests_counts):
            rewinds, shown, taken_back = (int(word) for word in counts.split() if word.isdigit())
            self.assertGreater(rewinds, 50)
            self.assertEqual(shown - taken_back, alone.count("is hit") + alone.count("blocks"))
            mistakes += taken_back
        self.assertGreater(mistakes, 0)

    def test_both_sides_name_the_first_frame_that_differs(self) -> None:
        with tempfile.NamedTemporaryFile("w") as moves, running("--host", "0") as host:
            moves.write("punch 5 10 12 0\nfire 13 24 8 7.25\n")
            moves.flush()
            with running("--join", next_line(host).split()[-1], "--moves", moves.name) as guest:
                errors = [end_of(host)[1], end_of(guest)[1]]
        # The round begins in frame 30, and the first move is a shot.
        self.assertEqual(errors, ["duel: the two sides differ from frame 43\n"] * 2)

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
