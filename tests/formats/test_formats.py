"""A trace of each released format version still opens, whole.

The traces are of subject.c, and are never recorded again. For a new version, add one:

    gcc -O1 -g -static -nostdlib -fno-builtin -fno-ipa-ra -I../../collector \\
        -ffile-prefix-map=$PWD=. subject.c -o /tmp/subject
    (cd /tmp && glimpses record -o format-MAJOR.MINOR.glimpses \\
        --trace 'touch collect cell - table' ./subject)

What a lone thread cannot show is in traces of pair.c, built the same way but with the C library and
-pthread: threads-MAJOR.MINOR.glimpses is `record --aliases ./pair 100000`, and
samples-MAJOR.MINOR.glimpses is `record --level sample ./pair 100000000`.
scattered-1.2.glimpses is of scattered.c, built and recorded like subject.c but with no tracepoint.
tries-1.2.glimpses is `record --level calls ./tries`, of tries.c built like pair.c.
"""

import re
import struct

import pytest

from support import ROOT, TESTS, Trace, one

STORED = sorted((TESTS / "formats").glob("format-*.glimpses"))


def test_the_current_version_has_a_trace():
    header = (ROOT / "src/trace/format.h").read_text()
    version = ".".join(re.findall(r"GLI_FORMAT_M(?:AJ|IN)OR = (\d+)", header))
    assert f"format-{version}.glimpses" in [path.name for path in STORED]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_trace(path):
    trace = Trace(path)
    summary = trace.report("summary")
    assert (summary["complete"], summary["exit_status"], summary["threads"]) == (True, 7, 1)

    # 17 calls, each of which stores a key and returns.
    touch = one(trace.report("functions"), name="touch")
    assert (touch["calls"], touch["references"]) == (17, 34)
    assert touch["file"].endswith("subject.c")
    assert one(trace.report("heap")["sites"], function="_start")["bytes"] == 128

    objects = trace.report("objects")
    # Each cell is a line of its own.
    assert one(one(objects, name="table")["fields"], name="key")["misses"]["L1"] == 16
    assert "cell" in one(objects, kind="heap")["type"]
    # rep stosb makes one reference for each of the four lines.
    assert one(objects, kind="region", name="workspace")["references"] == 4


def test_stored_tracepoint():
    frames = one(Trace(TESTS / "formats/format-1.1.glimpses").report("tracepoints"))["frames"]
    assert [frame["values"]["cell - table"] for frame in frames[1:]] == list(map(str, range(16)))


def test_stored_threads():
    trace = Trace(TESTS / "formats/threads-1.1.glimpses")
    assert trace.report("summary")["complete"]
    # Each of two threads takes the lock once, and then reads and writes its counter 100,000 times.
    assert one(trace.report("locks"), name="gate")["acquisitions"] == 2
    assert one(trace.report("objects"), name="counters")["references"] == 400_000
    assert one(trace.report("aliases"), function="add_up")["overlapping_calls"] == 2
    assert one(trace.report("findings"), kind="false-sharing")["object"] == "counters"


def test_stored_tries():
    # A call that lacked the mark of a try would count as a waiter, since the mutex is held.
    gate = one(Trace(TESTS / "formats/tries-1.2.glimpses").report("locks"), name="gate")
    assert (gate["acquisitions"], gate["failures"], gate["most_waiters"]) == (1, 5, 0)


def test_stored_samples():
    trace = Trace(TESTS / "formats/samples-1.1.glimpses")
    summary = trace.report("summary")
    assert (summary["complete"], summary["level"], summary["threads"]) == (True, "sample", 3)
    assert one(trace.report("calls"), callee="add_up")["caller"] == "work"
    assert one(trace.report("functions"), name="add_up")["samples"] > 0.9 * summary["samples"]


def test_stored_short_integers():
    path = TESTS / "formats/scattered-1.2.glimpses"
    data, at, codecs = path.read_bytes(), 24, []
    while at < len(data):
        _, codec, _, stored_size = struct.unpack_from("<HHII", data, at)
        codecs.append(codec)
        at += 72 + stored_size
    assert 3 in codecs

    state, wanted = 1, []
    for _ in range(3000):
        state = (state * 1103515245 + 12345) % 2**32
        wanted.append(state >> 17)
    reads = [row.address for row in Trace(path).dump() if row.size == 1]
    assert [address - reads[0] for address in reads] == [index - wanted[0] for index in wanted]
