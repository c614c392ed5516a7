"""Checks stops against real throws, on generated call chains: `quick_stop_test.py INCLUDE LIBRARY FLAG...`.

Each chain runs twice: once to a throw, and once to a wait in which it is stopped. Both must run the same code.
WEFT_CHAINS=N makes more of them.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
LEVELS = ("-O0", "-O2", "-O3 -flto -fno-omit-frame-pointer", "-Os -fPIC -fstack-protector-all")

# The body of a function `int f(int n)`. NEXT calls the next in the chain, and ID is this one's number.
QUIET = (
    "return NEXT + 1;",
    "return NEXT;",
    "return use(__builtin_alloca(n + 40)) + NEXT;",
    "alignas(128) char local[200]; use(local); return NEXT + use(local);",
    "alignas(64) char local[8]; use(local); return use(__builtin_alloca(n + 8)) + NEXT + use(local);",
    "char local[9000]; use(local); return NEXT + use(local);",
    "if (__builtin_expect(n >= 0, 0)) { rarely(); return NEXT + 2; } return 0;",
    "return through_c([](int n) { return NEXT + 1; }, n) + 1;",
    "{ Note before{ID}; use(&before); } return NEXT + 3;",
    "return many(n, 1, 2, 3, 4, 5, 6, 7, [](int n) { return NEXT; }) + 1;",
    "SIX_VALUES(-ID); const int result = NEXT; return result + mix(a, b, c, d, e, f);",
    "SIX_VALUES(-ID); if (__builtin_expect(n >= 0, 0)) { rarely(); n = NEXT; } return n + mix(a, b, c, d, e, f);",
)
LOUD = (
    "Note note{ID}; return NEXT;",
    "Note first{ID}; CatchesItsOwn second{-ID}; return use(__builtin_alloca(n + 40)) + NEXT;",
    "Note note{ID}; return many(n, 1, 2, 3, 4, 5, 6, 7, [](int n) { Note inner{-ID}; return NEXT; });",
    "try { return NEXT; } catch (...) { seen(ID); throw; }",
    "try { return NEXT; } catch (const weft::StopSignal&) { seen(ID); return 0; }",
    "try { return NEXT; } catch (int) { seen(-1); return 0; }",
    "if (__builtin_expect(n >= 0, 0)) { rarely(); Note note{ID}; return NEXT; } return 0;",
    "return through_c_with_cleanup([](int n) { return NEXT + 1; }, n) + 1;",
    "try { throw Note{ID}; } catch (const Note&) { return NEXT; }",
)
# Their destructors need what the compiler keeps in registers across the call.
KEEPING = (
    "SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; return NEXT;",
    "SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; return use(__builtin_alloca(n + 40)) + NEXT;",
    "SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; return many(n, a, b, c, d, e, f, 7, [](int n) { return NEXT; });",
    "if (__builtin_expect(n < 0, 1)) return 0; rarely(); SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; return NEXT;",
    "const int a = opaque(ID); Keeps keeps{a, n, 0, 0, 0, 0}; return NEXT;",
    "SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; Waits second{ID}; return NEXT;",
    "SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; StopsAnother second{ID}; return NEXT;",
    "SIX_VALUES(ID); Keeps keeps{a, b, c, d, e, f}; CatchesItsOwn second{ID}; return NEXT;",
)


def chains(count: int) -> str:
    dice = random.Random(1)
    lines = ['#include "quick_stop_chains.hpp"']
    rows = []
    for chain in range(count):
        kinds = [dice.choice(QUIET) for _ in range(dice.randrange(1, 6))]
        for _ in range(dice.randrange(3)):
            kinds.insert(dice.randrange(len(kinds) + 1), dice.choice(LOUD))
        for _ in range(dice.choice((0, 0, 1, 3))):
            kinds.insert(dice.randrange(len(kinds) + 1), dice.choice(KEEPING))
        below = "bottom"
        for depth, kind in enumerate(kinds):
            name = f"f{chain}_{depth}"
            body = kind.replace("NEXT", f"{below}(n)").replace("ID", str(depth + 1))
            lines.append(f"{dice.choice(('', '[[gnu::noinline]] '))}static int {name}(int n) {{ {body} }}")
            below = name
        rows.append(below)
    lines.append(f"int main() {{ return compare({{{', '.join(rows)}}}); }}")
    return "\n".join(lines)


def check(folder: Path, compiler: str, level: str) -> bool:
    include, *libraries = sys.argv[1:]
    program = folder / f"{compiler}{LEVELS.index(level)}"
    flags = [*level.split(), "-w", "-fexceptions"]
    c_part = f"{program}.o"
    subprocess.run(
        [compiler, *flags, "-x", "c", "-c", HERE / "quick_stop_frames.c", "-o", c_part], check=True
    )
    command = [compiler, *flags, "-std=c++20", f"-I{include}", f"-I{HERE}", f"{folder}/chains.cpp", c_part]
    link = [*libraries, "-lboost_context", "-pthread", "-Wl,--wrap=__cxa_throw,--wrap=_Unwind_ForcedUnwind"]
    subprocess.run([*command, *link, "-o", program], check=True)
    result = subprocess.run([program], capture_output=True, text=True, check=False)
    print(compiler, level, result.stdout, result.stderr, end="")
    return result.returncode == 0


def main() -> None:
    compilers = [name for name in ("g++", "clang++-14") if shutil.which(name)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        Path(folder, "chains.cpp").write_text(chains(int(os.environ.get("WEFT_CHAINS", "150"))))
        runs = [
            pool.submit(check, Path(folder), compiler, level) for compiler in compilers for level in LEVELS
        ]
        sys.exit(not (runs and all(run.result() for run in runs)))


if __name__ == "__main__":
    main()
