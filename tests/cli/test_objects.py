"""Every reference belongs to an object, and within it to a field."""

import functools

import pytest

from support import MODEL, build, build_text, glimpses, one, record

BUILDS = [("gcc", "-O0"), ("gcc", "-O3"), ("clang", "-O0"), ("clang", "-O2")]


@functools.cache
def recorded(source, compiler="gcc", *flags):
    return record(build(source, *flags, compiler=compiler))


@functools.cache
def objects_of(*how):
    return recorded(*how).report("objects")


def references_by_field(row):
    return {field["name"]: field["references"] for field in row["fields"]}


@pytest.mark.parametrize("how", BUILDS)
def test_heap_types_in_c(how):
    objects = objects_of("heap_types.c", *how)
    types = {row["site"]: row["type"] for row in objects if row["kind"] == "heap"}
    assert types.pop("into_element") in ("short", "short int")
    assert types == {
        "direct": "struct node",
        "wrapped": "Point",
        "twice_wrapped": "double",
        "after_header": "struct node",
        "through_memset": "float",
        "into_field": "Point",
        "into_global": "int",
        "returned": "struct node",
        "as_rows": "double[16]",
        "aligned": "Point",
        "flexible": "struct message",
        "untyped": None,
    }
    assert one(objects, name="nodes@direct")["bytes"] == 100 * 16
    # The wrapper's header is no part of the first node.
    chain = references_by_field(one(objects, name="chain@after_header"))
    assert chain == {"next": 0, "key": 1, "(rest)": 1}
    assert references_by_field(one(objects, site="flexible")) == {"length": 0, "text": 1}
    assert references_by_field(one(objects, site="untyped")) == {"+0x18": 1}


@pytest.mark.parametrize("how", [("g++", "-O0"), ("g++", "-O2", "-gdwarf-4"), ("clang++", "-O2")])
def test_heap_types_in_cpp(how):
    objects = objects_of("heap_types.cpp", *how)
    for site, type_ in (
        ("with_new()", "world::Body"),
        ("as_base()", "world::Circle"),
        ("with_count()", "world::Counted"),
        ("in_vector()", "world::Body"),
        ("in_growing_vector()", "float"),
        ("in_unique_pointer()", "world::Body"),
        ("in_list()", "std::_List_node<world::Body>"),
    ):
        assert one(objects, site=site)["type"] == type_
    # The base class has a pointer to its virtual functions, and then id.
    circle = one(objects, site="as_base()")["fields"]
    assert [(field["name"], field["offset"]) for field in circle[1:]] == [("id", 8), ("radius", 16)]
    assert one(one(objects, site="with_count()")["fields"], name="spare")["references"] == 0
    assert one(one(objects, site="in_list()")["fields"], name="_M_storage.mass")["offset"] == 16


@pytest.mark.parametrize("how", [*BUILDS, ("gcc", "-O2", "-gdwarf-4", "-no-pie", "-flto")])
def test_variables_of_every_storage(how):
    trace = recorded("variables.c", *how)
    objects = objects_of("variables.c", *how)
    assert sum(row["references"] for row in objects) == trace.report("summary")["references"]
    assert not [row for row in objects if row["name"] == "[unknown]"]
    # The counts are those of the program's loops.
    for name, kind, references in (
        ("tiny_a", "global", 5),
        ("tiny_b", "global", 6),
        ("calls", "global", 7),
        ("own@use_stack", "stack", 11),
        ("lent@use_stack", "stack", 13),
        ("shared@use_stack", "stack", 17),
        ("lined_up@use_aligned_stack", "stack", 23),
        ("mapped@use_mapping", "mapping", 29),
        ("first@use_heap_twice", "heap", 31),
        ("second@use_heap_twice", "heap", 37 + 4),
        ("taken@use_pool", "heap", 43),
        ("arena@use_pool", "heap", 47),
        ("scratch space", "region", 3),
        ("upper half", "region", 53),
        ("corners@use_regions", "heap", 2 + 59),
    ):
        assert one(objects, name=name, kind=kind)["references"] == references, name
    assert one(objects, name="passed@by_value")["references"] >= 19
    assert one(objects, name="upper half")["type"] == "struct position"
    assert one(objects, name="calls")["type"] == "int[4]"


@pytest.mark.parametrize("how", [("gcc", "-O3"), ("gcc", "-O2", "-gdwarf-4"), ("clang", "-O0")])
def test_fields_of_nested_types(how):
    objects = objects_of("variables.c", *how)
    units = one(objects, name="units")
    assert (units["type"], units["bytes"]) == ("struct unit[10]", 480)
    assert (units["element_bytes"], units["padding_bytes"]) == (48, 7 + 2)
    assert [(field["name"], field["offset"], field["size"]) for field in units["fields"]] == [
        ("tag", 0, 1),
        ("id", 8, 8),
        ("path[].x", 16, 4),
        ("path[].y", 20, 4),
        ("colour.whole", 40, 4),
        ("colour.bytes", 40, 4),
        ("low", 44, 1),
        ("high", 44, 1),
        ("apart", 45, 1),
    ]
    high = one(units["fields"], name="high")
    assert (high["bit_offset"], high["bits"]) == (3, 5)
    counts = references_by_field(units)
    assert [counts[name] for name in ("tag", "id", "path[].x", "path[].y")] == [0, 10, 0, 3]
    # Members that share bytes share their references. gcc reads the bit-field's whole word.
    assert counts["low"] == counts["high"] == 2
    assert counts["colour.whole"] == counts["colour.bytes"] == (4 + 2 if how[0] == "gcc" else 4)
    big = references_by_field(one(objects, name="big"))
    assert big == {"header": 0, "points[].x": 0, "points[].y": 1000}


def test_a_wide_reference_counts_for_each_field_and_misses_once():
    points = one(objects_of("layouts.c"), name="points@main")
    x, y, z, _ = points["fields"]
    assert x["references"] == y["references"] == points["references"] > 0
    assert (x["misses"], y["misses"]["L1"], z["references"]) == (points["misses"], 0, 0)
    # Each line holds two points, and 16 bytes of each are used.
    assert points["line_use"] == pytest.approx(0.5, abs=0.001)


def test_line_use_counts_both_lines_of_a_reference():
    source = """
        _Alignas(64) char bytes[100][128];
        int main(void) { for (int i = 0; i < 100; i++) *(volatile long *)&bytes[i][61] = 1; }
    """
    trace = record(build_text(source))
    row = one(trace.report("objects"), name="bytes")
    assert (row["fetched_bytes"], row["used_bytes"]) == (200 * 64, 100 * 8)
    # With 128-byte lines, use is told in pairs of bytes: 60 to 69.
    row = one(trace.report("objects", "--cache", "L1=32K:8:128"), name="bytes")
    assert row["used_bytes"] == 100 * 10


def test_an_address_changes_object_while_its_line_stays_in_the_cache():
    source = """
        #include "case.h"
        struct pair { long left, right; };
        struct span { long start, end; };
        KEEP void *as_pair(void) {
            volatile struct pair *pair = malloc(sizeof *pair);
            for (int i = 0; i < 30; i++) pair->right = i;
            return (void *)pair;
        }
        KEEP void *as_span(void) {
            volatile struct span *span = malloc(sizeof *span);
            for (int i = 0; i < 7; i++) span->end = i;
            return (void *)span;
        }
        int main(void) {
            for (int round = 0; round < 5000; round++) {
                void *first = as_pair();
                unsigned long address = (unsigned long)first;
                free(first);
                void *second = as_span();
                if ((unsigned long)second != address) abort();
                free(second);
            }
        }
    """
    objects = record(build_text(source)).report("objects")
    assert references_by_field(one(objects, site="as_pair")) == {"left": 0, "right": 30 * 5000}
    assert references_by_field(one(objects, site="as_span")) == {"start": 0, "end": 7 * 5000}


def test_an_offset_has_the_size_of_its_narrowest_reference():
    source = """
        #include "case.h"
        KEEP void fill(void *block) {
            for (int i = 0; i < 100; i++) {
                *(volatile long *)(block + 8) = *(volatile long *)(block + 16) = i;
                if (i == 70) *(volatile short *)(block + 16) = 0;
            }
        }
        int main(void) { void *block = malloc(32); fill(block); free(block); }
    """
    fields = one(record(build_text(source)).report("objects"), site="main")["fields"]
    sizes = {field["name"]: field["size"] for field in fields}
    assert sizes == {"+0x8": 8, "+0x10": 2}


def test_offsets_stand_in_for_fields_without_dwarf():
    trace = record(build("particles.c", "-g0"), 5000)
    array = one(trace.report("objects"), kind="heap", site="main")
    assert (array["type"], array["element_bytes"]) == (None, 128)
    # It takes a few steps to tell the size of an element.
    for offset in 0, 64:
        misses = one(array["fields"], offset=offset)["misses"]["L1"]
        assert misses == pytest.approx(20 * 5000, abs=20)
    given = one(trace.report("objects", "--type", "main=128"), kind="heap", site="main")
    assert references_by_field(given) == {"+0x0": 2 * 20 * 5000, "+0x40": 20 * 5000}


@pytest.mark.parametrize("option", ["untyped=struct node", "bytes@untyped = node", "bytes=node"])
def test_type_overrides_what_is_inferred(option):
    objects = recorded("heap_types.c", "gcc", "-O0").report("objects", "--type", option)
    # Byte 24 is in the key of the second node.
    assert references_by_field(one(objects, site="untyped")) == {"next": 0, "key": 1}


@pytest.mark.parametrize("name", ["particles", "particles@main", "main", "particles.c:29"])
def test_object_filter_takes_any_name_of_a_site(name):
    trace = recorded("particles.c", "gcc", "-O0")
    functions = trace.report("functions", "--object", name)
    # Each of 20 steps reads x and vx, and writes x, of 50,000 particles.
    assert sum(row["references"] for row in functions) == 20 * 3 * 50000


def test_a_global_hides_other_variables_of_its_name():
    source = """
        volatile int table[9];
        __attribute__((noipa)) void other(void) { volatile int table[9]; table[0] = 1; }
        int main(void) { table[1] = 1; other(); }
    """
    objects = record(build_text(source)).report("objects", "--object", "table")
    assert [(row["kind"], row["references"]) for row in objects] == [("global", 1)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--object", "cornres"), "'corners'"),
        (("--object", "nodes@drect"), "'nodes@direct'"),
        (("--type", "untyped=nod"), "'node'"),
        (("--type", "untypd=node"), "'untyped'"),
        (("--type", "untyped"), "SITE=TYPE"),
        (("--type", "untyped=char[99999999][99999999]"), "1 TiB"),
    ],
)
def test_unknown_names_are_refused_with_near_matches(options, words):
    trace = recorded("heap_types.c", "gcc", "-O0")
    assert words in glimpses("report", *options, trace, "objects", status=2).stderr


def test_text_shows_objects_and_their_fields():
    text = glimpses("report", "--cache", MODEL, recorded("layouts.c"), "objects").stdout
    assert "items@main" in text
    assert "struct item, in elements of 128 bytes with 7 of padding" in text
