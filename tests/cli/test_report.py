"""The sections of `report`, its filters, `dump`, and the command line itself."""

import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import GLIMPSES, MODEL, build, build_text, fresh, glimpses, one, record, run, started


@pytest.fixture(scope="module")
def misses():
    return record(build("misses.c"), 2)


@pytest.fixture(scope="module")
def small():
    return record(build("calls.c"), 5)


def totals(rows):
    sums = Counter()
    for row in rows:
        sums.update(row["misses"], instructions=row["instructions"], references=row["references"])
    return sums


def test_every_section_has_the_same_totals(misses):
    summary, levels = misses.report("summary"), misses.report("cache")["levels"]
    want = {level["name"]: level["misses"] for level in levels}
    want |= {key: summary[key] for key in ("instructions", "references")}
    assert totals(misses.report("functions")) == want
    assert totals(misses.report("lines")) == want
    assert [level["references"] for level in levels] == [want["references"], want["L1"]]


@pytest.mark.parametrize("cut", [1, 4097, 300_001])
def test_ranges_add_up_to_the_whole(misses, cut):
    halves = [misses.report("functions", option, cut) for option in ("--to", "--from")]
    whole = misses.report("functions")
    assert totals(halves[0])["references"] == cut
    assert totals(halves[0] + halves[1]) == totals(whole)
    assert sum(row["calls"] for row in halves[0] + halves[1]) == sum(row["calls"] for row in whole)


def test_a_function_filter_counts_its_own_references(misses):
    rows = misses.report("functions", "--function", "walk_columns")
    own = one(misses.report("functions"), name="walk_columns")
    assert totals(rows) == totals([own])
    assert one(rows, name="main")["inclusive"]["references"] == own["references"]


def test_threads_add_up_to_the_whole():
    trace = record(build("handoff.c"), 20)
    parts = [row for thread in (1, 2, 3) for row in trace.report("functions", "--thread", thread)]
    assert totals(parts) == totals(trace.report("functions"))


def test_dump_agrees_with_functions(small):
    rows = small.dump()
    assert [row.position for row in rows] == list(range(small.report("summary")["references"]))
    want = Counter()
    for function in small.report("functions"):
        want[function["name"]] += function["references"]
    assert Counter(row.function for row in rows) == +want
    assert small.dump("--from", "1,000", "--to", 1010) == rows[1000:1010]


def test_dump_stops_quietly_with_its_reader(misses):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(GLIMPSES, "dump", misses, **pipes) as dump:
        assert dump.stdout.readline().startswith("position\tthread\tkind\taddress\tsize\tfunction")
        dump.stdout.close()
        assert (dump.stderr.read(), dump.wait()) == ("", 0)


def test_a_full_disk_is_an_error(small):
    for command in "dump", "report":
        result = run("sh", "-c", '"$0" "$1" "$2" >/dev/full', GLIMPSES, command, small, status=2)
        assert "cannot write" in result.stderr


def test_contents_hold_the_last_line_first(small):
    last = small.report("summary")["references"] - 1
    (reference,) = small.dump("--from", last)
    line = (reference.address + reference.size - 1) // 64
    sets = one(small.report("contents", "--at", last), level="L1")["sets"]
    assert sets[line % 64][0] == line * 64


def test_results_do_not_depend_on_the_number_of_threads(misses):
    command = ("report", "--json", misses, "functions", "calls", "lines", "heap", "stack", "cache")
    unstored = os.environ | {"GLIMPSES_STORE_SIZE": "0"}
    answers = {glimpses(*command, env=unstored | {"GLIMPSES_THREADS": n}).stdout for n in "128"}
    assert len(answers) == 1


STACK_CHANGERS = ("coroutines.c", "signal_altstack.c", "thread_small_stack.c", "vfork.c")


@pytest.mark.parametrize(
    "program",
    ["operands.c", "names.cpp", "sqlite3", *(f"../programs/{name}" for name in STACK_CHANGERS)],
)
def test_results_do_not_depend_on_fast_paths(program):
    query = "SELECT hex(randomblob(value)) FROM generate_series(1, 300) ORDER BY 1"
    trace = record(program, ":memory:", query) if program == "sqlite3" else record(build(program))
    sections = ("functions", "calls", "lines", "heap", "stack", "cache", "objects", "causes")
    model = ("--cache", "L1=8K:8:64,L2=64K:16:64")
    command = ("report", "--json", *model, trace, *sections, "findings")
    careful = os.environ | {"GLIMPSES_NO_FAST_PATHS": "1"}
    assert json.loads(glimpses(*command, env=careful).stdout) == json.loads(
        glimpses(*command).stdout
    )


def test_heap_counts_realloc_lifetimes_and_unread_blocks():
    source = """
        #include "case.h"
        KEEP void *wrap(size_t size) { return malloc(size); }
        KEEP void grow(void) {
            char *block = NULL;
            for (int size = 100; size <= 1000; size += 100) USE(block = realloc(block, size));
            USE(*(volatile char *)block);
            USE(realloc(block, (size_t)1 << 62));
            free(block);
        }
        KEEP void fill(void) {
            for (int i = 0; i < 10; i++) {
                volatile char *block = malloc(40);
                block[39] = 1;
                if (i < 3) block[17];
                free((void *)block);
            }
        }
        int main(void) { grow(); fill(); USE(wrap(7)); return 0; }
    """
    heap = record(build_text(source)).report("heap")
    grow, fill = (one(heap["sites"], function=name) for name in ("grow", "fill"))
    # Ten sizes, of which the first replaces nothing; the realloc that fails changes nothing.
    assert (grow["allocations"], grow["bytes"], grow["peak_bytes"]) == (10, 5500, 1000)
    assert (grow["reallocations"], grow["grown_bytes"]) == (9, 900)
    assert (grow["leaked_bytes"], grow["never_read"]) == (0, 0)
    assert (grow["bytes_at_peak"], fill["bytes_at_peak"]) == (1000, 0)
    assert (fill["never_read"], fill["never_read_bytes"], fill["short_lived"]) == (7, 280, 10)
    assert one(heap["sizes"], least=32, most=63)["blocks"] == 10
    assert one(heap["sites"], function="wrap")["leaked_bytes"] == heap["leaked_bytes"] == 7


def test_heap_under_an_object_filter():
    heap = record(build("footprint.c"), 10).report("heap", "--object", "churn")
    assert (heap["allocations"], heap["bytes"], heap["peak_bytes"]) == (100, 4800, 48)


def test_tables_fit_the_terminal_and_names_stay_text():
    source = r"""
        __asm__(".text; .type \"a\033[2Jb\", @function; \"a\033[2Jb\": odd: ret\n"
                ".size \"a\033[2Jb\", 1");
        void odd(void);
        int main(void) { odd(); return 0; }
    """
    trace = record(build_text(source))
    options = ("report", "--cache", MODEL, "--top", 0, trace, "functions", "calls", "stack")
    text = glimpses(*options, env=os.environ | {"COLUMNS": "80"}).stdout
    assert "\033" not in text + glimpses("dump", trace).stdout
    assert "a\\x1b[2Jb" in text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    "words, named",
    [
        (["--function", "walk_colums"], "walk_columns"),
        (["--thread", "2"], "no thread 2"),
        (["--thread", "0"], "numbered from 1"),
        (["--from", "999999999"], "past the end"),
        (["--from", "9", "--to", "3"], "comes before"),
        (["--to", "-1"], "whole number"),
        (["funtcions"], "'functions'"),
        (["contents"], "--at"),
        (["contents", "--at", "999999999"], "past the end"),
        (["--colour"], "--colour"),
    ],
)
def test_mistakes_are_named(misses, words, named):
    result = glimpses("report", misses, *words, status=2)
    assert named in result.stderr
    assert result.stdout == ""


def test_help_version_and_a_mistyped_command():
    assert glimpses("--version").stdout.startswith("glimpses ")
    assert "report" in glimpses("--help").stdout
    assert "contents" in glimpses("help", "report").stdout
    assert "'report'" in glimpses("reprot", status=2).stderr


class Store:
    def __init__(self, trace, **settings):
        self.trace = trace
        self.home = fresh()
        self.environment = os.environ | {"XDG_CACHE_HOME": str(self.home)} | settings

    def ask(self, *options):
        words = ("report", "--json", *options, self.trace, "cache", "functions")
        result = glimpses(*words, env=self.environment)
        assert result.stderr == ""
        return json.loads(result.stdout)

    def entries(self):
        """Each file with its inode, which changes whenever it is written again."""
        return {path: path.stat().st_ino for path in self.home.glob("glimpses/results/*")}


def test_a_second_report_uses_stored_results_for_the_same_question_only(small):
    store = Store(small)
    first, entries = store.ask(), store.entries()
    assert len(entries) >= 2
    assert (store.ask(), store.entries()) == (first, entries)
    for options in ["--cache", "L1=1K:2:64"], ["--function", "fib"], ["--to", "100"]:
        assert store.ask(*options)["cache"] != first["cache"]


def test_a_long_pass_also_stores_the_costs_that_other_sections_list():
    store = Store(record(build("references.c"), 1, 3_000_000))
    store.ask()
    entries = store.entries()
    words = ("report", "--json", store.trace, "lines", "calls")
    lists = glimpses(*words, env=store.environment).stdout
    # A pass would have written the costs again. Only the two answers are new.
    assert entries.items() < store.entries().items()
    assert len(store.entries()) == len(entries) + 2
    assert lists == glimpses(*words, env=Store(store.trace).environment).stdout


def test_the_default_report_is_stored_and_does_not_pass_for_near_distances():
    store = Store(record(build("references.c"), 1, 3_000_000))

    def report(*sections, env=store.environment):
        return glimpses("report", "--json", store.trace, *sections, env=env).stdout

    report()
    entries = store.entries()
    assert report("causes") == report("causes", env=Store(store.trace).environment)
    assert store.entries() == entries
    assert report("locality") == report("locality", env=Store(store.trace).environment)


def test_reports_may_share_the_store_at_once(small):
    store = Store(small, GLIMPSES_STORE_SIZE="8K")
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: store.ask(), range(12)))
    assert answers == [Store(small).ask()] * 12


def test_damaged_results_are_made_again(small):
    store = Store(small)
    first = store.ask()
    for damage in (
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[:90] + bytes([data[90] ^ 1]) + data[91:],
        lambda data: min(store.entries()).read_bytes(),
    ):
        for path in store.entries():
            path.write_bytes(damage(path.read_bytes()))
        assert store.ask() == first


def test_the_store_keeps_to_its_limit_and_may_be_unwritable(small):
    store = Store(small, GLIMPSES_STORE_SIZE="32K")
    for end in range(50_000, 50_010):
        answer = store.ask("--to", end)
    assert 0 < sum(path.stat().st_size for path in store.entries()) <= 32 << 10
    assert Store(small, XDG_CACHE_HOME=str(small)).ask("--to", end) == answer


def test_the_caches_are_named_only_under_figures_of_misses():
    trace = record(build("calls.c"), 1)
    assert "Misses are simulated" in glimpses("report", trace, "fit", "cache").stdout
    assert "Misses" not in glimpses("report", trace, "fit", "stack", "heap", "calls").stdout


def test_a_busy_function_is_named_though_it_hardly_misses():
    # fib(20) makes 21,891 calls in a few lines of stack, and the loader misses more.
    text = glimpses("report", "--top", 1, record(build("calls.c"), 20), "functions").stdout
    assert "Further down, with many of the instructions: fib (" in text
