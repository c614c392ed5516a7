"""gdb commands for weft's coroutines: `weft list` and `weft bt <id>`.

They only read memory, so they work on core files too. They need no debug information: the library describes
its own layout in the symbol weft_debug_layout.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gdb
import gdb.unwinder

WORD = 8
MOST_FRAMES = 256


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def number(address: int, size: int = WORD) -> int:
    return int.from_bytes(read(address, size), "little")


def c_string(address: int) -> str:
    return str(gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string("utf-8", "replace"))


def place(address: int) -> str | None:
    """Of a SourceLocation."""
    return f"{c_string(number(address))}:{number(address + WORD, 4)}" if number(address) else None


def links(head: int) -> Iterator[int]:
    """Of an intrusive list. One that a crash has damaged ends where it first repeats."""
    seen = {head, 0}
    while (head := number(head + WORD)) not in seen:
        seen.add(head)
        yield head


def stack_pointers() -> dict[int, Any]:
    """Each thread, by its stack pointer."""
    found = {}
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    try:
        for other in gdb.selected_inferior().threads():
            if other.is_stopped():
                other.switch()
                found[int(gdb.newest_frame().read_register("sp"))] = other
    finally:
        thread.switch()
        frame.select()
    return found


@dataclass
class Stack:
    low: int
    size: int
    driver: int = 0  # of a generator: the context that stepped it

    def holds(self, address: int) -> bool:
        return self.low <= address < self.low + self.size


def address_of(symbol: str) -> int:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long long) &{symbol}"))
    except gdb.error:
        return 0


def layouts() -> list[int]:
    """That of the program's own weft, and then that of each simulation that it has loaded."""
    link, own = address_of("weft_debug_simulations"), address_of("weft_debug_layout")
    if not own:
        raise gdb.GdbError("weft: this program does not use weft, or its symbols were stripped.")
    if gdb.selected_thread() is None:
        raise gdb.GdbError("weft: run the program, or load a core file, first.")
    found = []
    while link and number(link):
        found.append(number(link))
        link = number(link + WORD)
    return found or [own]


def all_coroutines() -> dict[str, tuple[Program, int]]:
    """By label. Those of the first simulation begin with `sim1:`."""
    return {
        (f"sim{index}:" if index else "") + label: (program, task)
        for index, program in enumerate(map(Program, layouts()))
        for label, task in program.coroutines().items()
    }


class Program:
    """The state of one copy of weft in the program that is being debugged."""

    def __init__(self, entry: int) -> None:
        self.at: dict[str, int] = {}
        while number(entry):
            self.at[c_string(number(entry))] = number(entry + WORD)
            entry += 2 * WORD

        self.generators: list[Stack] = []
        lease = number(self.at["leases"]) if self.at else 0
        while lease:
            self.generators.append(self.stack(lease + self.at["lease.stack"]))
            self.generators[-1].driver = self.field(lease, "lease.driver")
            lease = self.field(lease, "lease.older")
        self.threads = stack_pointers()

    def field(self, address: int, name: str, size: int = WORD) -> int:
        return number(address + self.at[name], size)

    def stack(self, address: int) -> Stack:
        return Stack(self.field(address, "stack.low"), self.field(address, "stack.size", 4))

    def string(self, address: int) -> str:
        if "libc++" not in self.at:
            data = read(number(address), number(address + WORD))
        elif number(address, 1) % 2:
            data = read(number(address + 2 * WORD), number(address + WORD))
        else:
            data = read(address + 1, number(address, 1) // 2)
        return data.decode("utf-8", "replace")

    def coroutines(self) -> dict[str, int]:
        """Each one's record, by its id: `scheduler.id` if there are several schedulers."""
        cores = [link - self.at["core.inbox"] for link in links(self.at["inboxes"])] if self.at else []
        found = {}
        for core in cores:
            prefix = f"{self.field(core, 'core.id', 4)}." if len(cores) > 1 else ""
            for link in links(core + self.at["core.tasks"]):
                task = link - self.at["task.link"]
                if not self.field(task, "task.result"):
                    raise gdb.GdbError(
                        "weft: this core file lacks the stacks. For gcore, run the program with "
                        "WEFT_STACK_GUARD=mprotect."
                    )
                found[f"{prefix}{self.field(task, 'task.id')}"] = task
        return found

    def drivers(self, address: int) -> Iterator[int]:
        """Where each generator that the address is inside was stepped from, innermost first."""
        for _ in self.generators:
            stack = next((stack for stack in self.generators if stack.holds(address)), None)
            if stack is None:
                return
            address = number(stack.driver)
            yield address

    def thread_of(self, task: int) -> Any:
        """The thread that is on the coroutine's stack, or in a generator that it steps. Else None."""
        stack = self.stack(task + self.at["task.stack"])
        guarded = Stack(stack.low - 65536, stack.size + 65536)  # After an overflow, it is in the guard.
        for pointer, thread in self.threads.items():
            if any(map(guarded.holds, [pointer, *self.drivers(pointer)])):
                return thread
        return None

    def has(self, task: int, flag: str) -> bool:
        return bool(self.field(task, "task.flags", 4) & self.at[f"flag.{flag}"])

    def wait(self, wait: int) -> str:
        trigger = self.field(wait, "wait.trigger", 1)
        if trigger == self.at["trigger.join"]:
            task = self.field(self.field(wait, "wait.awaited"), "result.task")
            return f"coroutine {self.field(task, 'task.id')}" if task else "a coroutine"
        kinds = (kind for kind in ("timer", "phase", "condition", "tween") if trigger == self.at[f"trigger.{kind}"])
        return f"a {next(kinds, 'wake')}"

    def state(self, task: int) -> str:
        if thread := self.thread_of(task):
            return f"running on thread {thread.num}"
        if self.has(task, "in_nested_call"):
            return "running, and has called other code"
        first, count = self.field(task, "task.waits"), self.field(task, "task.wait_count", 4)
        waits = (first + index * self.at["wait.size"] for index in range(count))
        words = [self.wait(wait) for wait in waits if not self.field(wait, "wait.ended", 1)]
        where = place(task + self.at["task.waiting_at"])
        what = ", ".join(words) or ("its turn" if count else "the next frame or a phase")
        return f"waits for {what}" + (f" at {where}" if where else "")

    def summary(self, label: str, task: int) -> str:
        result = self.field(task, "task.result")
        name = self.string(result + self.at["result.name"])
        started = place(result + self.at["result.started_at"])
        parts = [label, json.dumps(name, ensure_ascii=False) if name else "(unnamed)"]
        parts += [f"[{flag}]" for flag in ("paused", "stopping") if self.has(task, flag)]
        return " ".join([*parts, self.state(task)]) + (f"; started at {started}" if started else "")

    def saved_registers(self, record: int) -> dict[str, int]:
        """What Boost.Context's switch saved. They lie at fixed distances from the end of its record."""
        architecture, end = gdb.newest_frame().architecture().name(), record + self.at["record.size"]
        if architecture == "aarch64":
            saved = {f"x{30 - index}": number(end - WORD * (3 + index)) for index in range(12)}
            return {**saved, "pc": saved["x30"], "sp": end}
        if not architecture.startswith("i386:x86-64"):
            raise gdb.GdbError("weft: call stacks can be shown only on x86-64 and AArch64 Linux.")
        names = ["rip", "rbp", "rbx", "r15", "r14", "r13", "r12"]
        return {"rsp": end, **{name: number(end - WORD * (1 + index)) for index, name in enumerate(names)}}


@dataclass
class FrameId:
    sp: Any
    pc: Any


class Graft(gdb.unwinder.Unwinder):  # type: ignore[misc]
    """Makes a suspended context the caller of the newest frame. No register of the program is changed."""

    def __init__(self) -> None:
        super().__init__("weft")
        self.registers: dict[str, int] = {}

    def __call__(self, frame: Any) -> Any:
        if not self.registers or frame.level() != 0:
            return None
        # gdb takes a stack for corrupt if a caller lies below its callee, so this frame is put lowest.
        pc = frame.read_register("pc")
        info = frame.create_unwind_info(FrameId(gdb.Value(WORD).cast(pc.type), pc))
        for name, value in self.registers.items():
            kind = frame.read_register(name).type
            info.add_saved_register(name, gdb.Value(value.to_bytes(WORD, "little"), kind))
        return info

    def frames(self, registers: dict[str, int]) -> list[str]:
        self.registers = registers
        gdb.invalidate_cached_frames()
        try:
            frame = gdb.newest_frame()
            while frame.type() == gdb.INLINE_FRAME:
                frame = frame.older()
            return describe_frames(frame.older())
        finally:
            self.registers = {}
            gdb.invalidate_cached_frames()


def describe_frames(frame: Any) -> list[str]:
    """As far as the base of the fiber."""
    found: list[str] = []
    while frame is not None and frame.name() != "make_fcontext":
        if len(found) == MOST_FRAMES:
            return [*found, "..."]
        line = frame.find_sal()
        where = f" at {line.symtab.filename}:{line.line}" if line.symtab else ""
        found.append(f"{frame.pc():#018x} in {frame.name() or '??'}{where}")
        frame = frame.older()
    return found


class Weft(gdb.Command):  # type: ignore[misc]
    """Look at weft's coroutines."""

    def __init__(self) -> None:
        super().__init__("weft", gdb.COMMAND_STACK, prefix=True)


class List(gdb.Command):  # type: ignore[misc]
    """List every live coroutine: its id, its name, what it waits for and where."""

    def __init__(self) -> None:
        super().__init__("weft list", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        lines = [program.summary(label, task) for label, (program, task) in all_coroutines().items()]
        print("\n".join(lines) or "No coroutines.")


class Backtrace(gdb.Command):  # type: ignore[misc]
    """Print a coroutine's call stack.

    Usage: weft bt ID
    ID is from the first column of `weft list`."""

    def __init__(self) -> None:
        super().__init__("weft bt", gdb.COMMAND_STACK)
        self.graft = Graft()
        gdb.unwinder.register_unwinder(None, self.graft, replace=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        label, coroutines = argument.strip().lstrip("#"), all_coroutines()
        if label not in coroutines:
            raise gdb.GdbError(f"weft: no live coroutine has the id '{label}'. `weft list` shows the ids.")
        program, task = coroutines[label]
        print(program.summary(label, task))
        thread, level = gdb.selected_thread(), gdb.selected_frame().level()
        try:
            for index, frame in enumerate(self.frames(program, task)):
                print(f"#{index:<2} {frame}")
        finally:
            thread.switch()
            gdb.execute(f"select-frame {level}")

    def frames(self, program: Program, task: int) -> Iterator[str]:
        if thread := program.thread_of(task):
            thread.switch()
            innermost = int(gdb.newest_frame().read_register("sp"))
            yield from describe_frames(gdb.newest_frame())
        elif program.has(task, "in_nested_call"):
            raise gdb.GdbError(
                "weft: its stack can be shown again once the code that it called has returned."
            )
        else:
            innermost = program.field(task, "task.stopped_at")
            yield from self.graft.frames(program.saved_registers(innermost))
        for record in program.drivers(innermost):
            yield from self.graft.frames(program.saved_registers(record))


Weft()
List()
Backtrace()
