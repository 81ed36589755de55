"""How the cost of an answer follows the run: from nothing, to ten times as long, to two threads."""

from pathlib import Path

from common import (
    GLIMPSES,
    MIB,
    MODEL,
    SOURCES,
    Command,
    best,
    cachegrind,
    compile_c,
    count_references,
    print_table,
    recording,
)

# Each makes about 49,000 references. Threads make fewer, since they take longer to simulate.
WALKS = 10_000
THREAD_WALKS = 2_500


def start_up(folder: Path, rounds: int) -> None:
    trace = folder / "true.glimpses"
    commands: list[Command] = [
        recording(trace, ["/bin/true"]),
        [GLIMPSES, "report", *MODEL, trace],
        cachegrind(["/bin/true"]),
    ]
    record, report, peer = (best(command, folder, 3 * rounds).seconds for command in commands)
    figures = [f"{seconds * 1000:.0f}" for seconds in (record, report, peer)]
    print_table(
        [
            ["Milliseconds", "record", "report", "Cachegrind", "both over Cachegrind"],
            ["/bin/true", *figures, f"{(record + report) / peer:.2f}"],
        ]
    )


def walk(name: str, program: Command, folder: Path, rounds: int) -> list[str]:
    trace = folder / "walk.glimpses"
    record = best(recording(trace, program), folder, rounds)
    report = best([GLIMPSES, "report", *MODEL, trace, "functions", "cache"], folder, rounds)
    references = count_references(trace, folder)
    return [
        name,
        f"{references / 1e6:.0f}",
        f"{record.seconds + report.seconds:.1f}",
        f"{max(record.peak_bytes, report.peak_bytes) / MIB:.0f}",
        *(f"{each.cpu_seconds / references * 1e9:.2f}" for each in (record, report)),
    ]


def run(folder: Path, rounds: int) -> None:
    start_up(folder, rounds)
    program = compile_c(SOURCES / "walkers.c", folder)
    heads = ["references, millions", "seconds", "peak, MiB", "record, CPU ns", "report, CPU ns"]
    print_table(
        [
            ["Walkers", *heads],
            walk("the main thread alone", [program, "0", str(WALKS)], folder, rounds),
            walk("ten times the run", [program, "0", str(10 * WALKS)], folder, 1),
            walk("one busy thread", [program, "1", str(THREAD_WALKS)], folder, rounds),
            walk("two busy threads", [program, "2", str(THREAD_WALKS)], folder, rounds),
        ]
    )
