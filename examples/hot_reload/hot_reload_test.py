"""Patches the gameplay library under a running host: `hot_reload_test.py HOST LIBRARY COMPILER...`."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HOST, LIBRARY, *COMPILE = sys.argv[1:]
HERE = Path(__file__).parent


class HotReload(unittest.TestCase):
    def test_a_patched_script_goes_on_from_the_same_step(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        library = Path(shutil.copy(LIBRARY, folder / "gameplay.so"))
        pipe = subprocess.PIPE
        host = self.enterContext(subprocess.Popen([HOST, library], stdin=pipe, stdout=pipe, text=True))

        def ask(command: str) -> list[str]:
            assert host.stdin and host.stdout
            print(command, file=host.stdin, flush=True)
            lines = [host.stdout.readline().strip()]
            while lines[-1].startswith("frame"):
                lines.append(host.stdout.readline().strip())
            return lines

        self.assertEqual(ask("200"), ["frame 0: the caravan sets out", "at journey, with 0 gold"])

        source = (HERE / "gameplay.cpp").read_text()
        for old, new in (("arrives", "limps in"), ("+= fee", "+= fee + 2"), ("return 40", "return 99")):
            source = source.replace(old, new)
        (folder / "patched.cpp").write_text(source)
        subprocess.run([*COMPILE, f"-I{HERE}", folder / "patched.cpp", "-o", folder / "new.so"], check=True)
        (folder / "new.so").replace(library)

        self.assertEqual(ask("reload"), ["at journey, with 0 gold"])
        self.assertEqual(ask("500"), ["frame 600: the caravan limps in", "at the end, with 42 gold"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
