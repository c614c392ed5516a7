"""Runs a compiler command, which must fail with the given text and no list of overloads."""

import subprocess
import sys


def main(expected: str, command: list[str]) -> int:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0 and expected in result.stderr and "candidate" not in result.stderr:
        return 0
    print(f"expected an error that says {expected!r}; the compiler gave {result.returncode}:\n{result.stderr}")
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
