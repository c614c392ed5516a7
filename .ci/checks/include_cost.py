"""Compares the cost of including <weft/weft.hpp> with that of five common standard headers, and
that of <weft/save.hpp> with <weft/weft.hpp>.

The cost is the number of instructions that g++ executes, counted by Valgrind: unlike time, it does not depend
on what else the machine is doing.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor

from runner import run

BASELINE = ["chrono", "functional", "memory", "string", "vector"]
LIMIT = 1.4
SAVE_LIMIT = 1.3
COUNT = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
COMPILE = ["g++", "-std=c++20", "-fsyntax-only", "-Iinclude", "-x", "c++", "-"]


def instructions(headers: list[str]) -> int:
    source = "".join(f"#include <{header}>\n" for header in headers)
    report = run(headers[0], [*COUNT, "--trace-children=yes", *COMPILE], source)
    return sum(int(count.replace(",", "")) for count in re.findall(r"I\s+refs:\s+([\d,]+)", report))


def main() -> None:
    with ThreadPoolExecutor() as pool:
        weft, save, baseline = pool.map(instructions, [["weft/weft.hpp"], ["weft/save.hpp"], BASELINE])
    print(f"<weft/weft.hpp>: {weft:,} instructions; {', '.join(BASELINE)}: {baseline:,}")
    print(f"ratio {weft / baseline:.2f}, limit {LIMIT}")
    print(f"<weft/save.hpp>: {save:,}; ratio {save / weft:.2f}, limit {SAVE_LIMIT}")
    sys.exit(weft > LIMIT * baseline or save > SAVE_LIMIT * weft)


if __name__ == "__main__":
    main()
