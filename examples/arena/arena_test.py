"""Plays the game headless and checks what was seen: `arena_test.py PROGRAM`."""

import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROGRAM, "--headless", *arguments], capture_output=True, text=True, check=False)


def play(seed: int, *arguments: str) -> dict[str, str]:
    result = run("--seed", str(seed), "--frames", "30000", *arguments)
    if result.returncode != 0 or result.stderr:
        raise RuntimeError(f"exit status {result.returncode}: {result.stderr}")
    return dict(line.partition(" ")[::2] for line in result.stdout.splitlines())


class Arena(unittest.TestCase):
    report: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.report = play(1)

    def seen(self, what: str) -> float:
        return float(self.report[what])

    def assert_happened(self, *events: str) -> None:
        for event in events:
            self.assertGreater(self.seen(event), 0, event)

    def test_two_runs_from_one_seed_agree(self) -> None:
        self.assertEqual(play(1), self.report)

    def test_another_seed_differs(self) -> None:
        self.assertNotEqual(play(1, "--frames", "900")["hash"], play(2, "--frames", "900")["hash"])

    def test_cutscenes_play_and_a_skip_ends_one_within_the_frame(self) -> None:
        self.assert_happened("cutscene_camera_moves", "letters_typed", "cutscenes_skipped")

    def test_races_interrupt_the_enemies(self) -> None:
        self.assert_happened("patrols_interrupted", "attacks", "hunts_interrupted")

    def test_enemies_are_killed_and_destroy_themselves(self) -> None:
        self.assert_happened("enemies_killed", "enemies_self_destructed")

    def test_a_stunned_enemy_stands_still(self) -> None:
        self.assert_happened("stuns")
        self.assertEqual(self.seen("stunned_moves"), 0)

    def test_ice_slows_an_enemy_to_a_quarter(self) -> None:
        self.assertAlmostEqual(self.seen("chase_pace"), 1)
        self.assertAlmostEqual(self.seen("chase_pace_on_ice"), 0.25)

    def test_the_pause_menu_moves_while_the_world_stands_still(self) -> None:
        self.assertGreater(self.seen("paused_menu_moves"), 60)
        self.assertEqual(self.seen("paused_world_moves"), 0)

    def test_the_boss_has_ten_thousand_bullets_in_flight(self) -> None:
        self.assertGreaterEqual(self.seen("peak_bullets"), 10_000)
        self.assertLess(self.seen("peak_coroutines"), 25_000)

    def test_a_round_is_lost_and_another_is_won(self) -> None:
        self.assert_happened("losses", "wins")

    def test_a_loss_and_the_menu_both_lead_to_a_restart(self) -> None:
        self.assertEqual(self.seen("restarts"), self.seen("losses") + 1)

    def test_a_screenshot_has_a_picture_in_it(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "frame.bmp")
            play(1, "--frames", "600", "--screenshot", str(path))
            image = path.read_bytes()
        self.assertEqual(struct.unpack_from("<2s16xii", image), (b"BM", 2560, 1440))
        self.assertGreater(len(set(image[1024::7])), 50)

    def test_a_game_that_is_quit_goes_on_in_a_new_process(self) -> None:
        for place in ("intro/say/type", "wave 2/fight", "loom/weave"):
            with self.subTest(place), tempfile.TemporaryDirectory() as directory:
                file = ("--file", str(Path(directory, "save.json")))
                saved = play(1, *file, "--until", place, "--save")
                self.assertIn(place, saved["position"])
                self.assertEqual([path.name for path in Path(directory).iterdir()], ["save.json"])
                loaded = play(2, *file, "--load", "--frames", "0")
                for what in ("position", "enemies", "bullets", "score"):
                    self.assertEqual(loaded[what], saved[what])
                if place == "loom/weave":
                    self.assertEqual(play(2, *file, "--load")["wins"], "1")

    def test_a_cutscene_plays_the_same_after_loading(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            file = ("--file", str(Path(directory, "save.json")))
            play(1, *file, "--frames", "100", "--save")
            resumed = play(1, *file, "--frames", "140", "--load")
        whole = play(1, "--frames", "240")
        self.assertEqual((resumed["world"], resumed["position"]), (whole["world"], whole["position"]))

    def test_a_file_that_is_not_a_save_is_named(self) -> None:
        result = run("--load", "--file", __file__)
        self.assertEqual(result.returncode, 1)
        self.assertIn("arena_test.py was not loaded", result.stderr)

    def test_a_bad_option_is_named(self) -> None:
        for arguments in (["--seed", "-1"], ["--frames", "9x"], ["--seed"], ["--sed"]):
            result = run(*arguments)
            self.assertEqual(result.returncode, 1)
            self.assertIn(arguments[0], result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
