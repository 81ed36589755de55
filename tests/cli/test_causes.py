"""The causes section."""

import os

import pytest

from support import MODEL, build, build_text, fresh, glimpses, one, record

ROUNDS = 20
CAUSES = ("compulsory", "capacity", "conflict", "coherence")

RIVALS = r"""
#include "case.h"
_Alignas(4096) volatile char left[4096], right[4096];
int main(void)
{
    for (int i = 0; i < 1000; i++) {
        (void)left[0];
        (void)right[0];
    }
    return 0;
}
"""


@pytest.fixture(scope="module")
def misses():
    return record(build("misses.c"), ROUNDS)


@pytest.fixture(scope="module")
def handoff():
    return record(build("handoff.c"), 50)


def causes_of(row):
    return tuple(row[cause] for cause in CAUSES)


@pytest.mark.parametrize(
    ("name", "want"),
    [
        # 2 MiB in 64-byte lines, each used eight times running.
        ("by_row", (32768, 0, 0, 0)),
        # A column is 512 lines, which a fully associative 32 KiB would just hold.
        ("by_column", (32768, 0, 7 * 32768, 0)),
        # Twelve lines take turns in one eight-way set.
        ("same_set", (12, 0, 1200 * ROUNDS - 12, 0)),
        # 2048 lines, four times what L1 holds.
        ("too_big", (2048, 2048 * (ROUNDS - 1), 0, 0)),
    ],
)
def test_each_walk_has_its_cause(misses, name, want):
    level = one(misses.report("causes", "--object", name), level="L1")
    assert causes_of(level) == want
    assert level["evictors"] == (
        [{"object": name, "count": sum(want[1:])}] if any(want[1:]) else []
    )
    assert causes_of(one(one(misses.report("causes"), level="L1")["objects"], object=name)) == want


def test_objects_in_one_set_evict_each_other():
    level = record(build_text(RIVALS)).report("causes", "--cache", "L1=4K:1:64")[0]
    for victim, evictor in ("left", "right"), ("right", "left"):
        assert one(level["evictions"], victim=victim) == {
            "victim": victim,
            "evictor": evictor,
            "capacity": 0,
            "conflict": 999,
        }


@pytest.mark.parametrize("name", ["truly_shared", "falsely_shared"])
def test_a_reader_misses_after_each_write(handoff, name):
    first, second = handoff.report("causes", "--object", name, "--thread", 3)
    assert causes_of(first) == (64, 0, 0, 64 * 49)
    assert causes_of(second) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    "options", [(), ("--thread", 2), ("--function", "reader"), ("--from", 5000, "--to", 90_000)]
)
def test_every_miss_has_one_cause(handoff, options):
    model = ("--cache", "L1=1K:2:32,L2=4K:4:64:fifo,L3=12K:4:128")
    levels = handoff.report("cache", *model, *options)["levels"]
    for level, row in zip(levels, handoff.report("causes", *model, *options), strict=True):
        assert sum(causes_of(row)) == level["misses"] > 0
        evicted = row["capacity"] + row["conflict"]
        assert sum(evictor["count"] for evictor in row["evictors"]) == evicted
        assert sum(pair["capacity"] + pair["conflict"] for pair in row["evictions"]) == evicted


def test_many_threads_with_a_large_first_level_forget_nothing():
    source = """
        #include <pthread.h>
        enum { THREADS = 48 };
        _Alignas(64) volatile char rows[THREADS][4096];
        static pthread_barrier_t barrier;
        static void *work(void *row) {
            for (int round = 0; round < 4; round++) {
                for (int i = 0; i < 4096; i += 64) rows[(long)row][i]++;
                pthread_barrier_wait(&barrier);
                rows[0][0]++;
            }
            return 0;
        }
        int main(void) {
            pthread_t threads[THREADS];
            pthread_barrier_init(&barrier, 0, THREADS);
            for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, (void *)i);
            for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
        }
    """
    options = ("--cache", "L1=32M:16:64", "--object", "rows")
    (level,) = record(build_text(source)).report("causes", *options)
    # Each thread's own 64 lines, and the first thread's first line for all the others.
    assert (level["compulsory"], level["estimated"]) == (48 * 64 + 47, False)


def test_a_fully_associative_cache_has_no_conflicts(misses):
    levels = misses.report("causes", "--cache", "L1=4K:full:64,L2=96K:full:64")
    assert [(row["conflict"], row["capacity"] > 0) for row in levels] == [(0, True), (0, True)]


def test_fast_paths_change_nothing(handoff):
    command = ("report", "--json", "--cache", MODEL, handoff, "cache", "causes", "locality")
    plain = os.environ | {"GLIMPSES_NO_FAST_PATHS": "1", "XDG_CACHE_HOME": str(fresh())}
    assert glimpses(*command, env=plain).stdout == glimpses(*command).stdout


def test_the_text_names_causes_and_evictors(misses):
    text = glimpses("report", "--cache", MODEL, misses, "causes").stdout
    assert all(words in text for words in ("Compulsory", "Conflict", "Evicted by", "same_set"))
