"""Each kind of finding on a program that has that fault, and none on one that is sound."""

import json

import pytest

from support import MODEL, build, build_text, glimpses, one, record


def findings_of(body, globals_=""):
    source = f"""
        #include "case.h"
        #include <string.h>
        {globals_}
        KEEP void work(void) {{ {body} }}
        int main(void) {{ work(); puts("done"); return 0; }}
    """
    return record(build_text(source)).report("findings")


def test_walks_are_told_apart():
    findings = record(build("misses.c")).report("findings")
    kinds = {row["function"]: row["kind"] for row in findings}
    assert kinds == {"walk_columns": "stride", "clash": "conflict", "sweep": "unused-bytes"}
    # Twelve lines miss on each of 10,000 rounds; spread over twelve sets they miss once each.
    assert one(findings, function="clash", object="same_set")["what_if"] == {
        "change": "pad:same_set:64",
        "level": "L1",
        "before": 120_000,
        "after": 12,
    }


def test_cold_fields_get_a_split_that_what_if_confirms():
    trace = record(build("particles.c"), 10_000)
    trial = one(trace.report("findings"), kind="unused-bytes", function="advance")["what_if"]
    assert trial["change"] == "split:particle:x,vx"
    # Two lines a particle before, and a quarter of a line after, in each of 20 steps.
    assert trial["before"] == pytest.approx(20 * 10_000 * 2, rel=0.01)
    assert trial["after"] == pytest.approx(20 * 10_000 / 4, rel=0.01)

    options = ("--cache", MODEL, "--what-if", trial["change"], trace, "cache")
    change = json.loads(glimpses("report", "--json", *options).stdout)["what_if"]["functions"][0]
    assert change["name"] == "advance"
    assert change["after"]["L1"] == pytest.approx(trial["after"], rel=0.01)
    assert "fewer  advance" in glimpses("report", *options).stdout


def test_columns_of_a_heap_matrix_without_a_row_type():
    body = """
        volatile double *matrix = calloc(700 * 700, sizeof(double));
        for (int j = 0; j < 700; j++) for (int i = 0; i < 700; i++) matrix[i * 700 + j];
        free((void *)matrix);
    """
    (finding,) = findings_of(body)
    assert (finding["kind"], finding["what_if"]) == ("stride", None)
    assert "5.47 KiB at a time" in finding["text"]


def test_a_stride_in_the_library_is_its_callers_to_mend():
    body = """
        char *matrix = malloc(700 * 5600);
        for (int j = 0; j < 700; j++) for (int i = 0; i < 700; i++)
            copy(&matrix[i * 5600 + j * 8], "a value", 8);
        free(matrix);
    """
    findings = findings_of(body, "void *(*volatile copy)(void *, const void *, size_t) = memcpy;")
    text = one(findings, kind="stride")["text"]
    assert "5.47 KiB at a time" in text and "its callers'" in text and "Swap" not in text


def test_arrays_that_share_sets_are_one_finding():
    names = [f"array{i}" for i in range(12)]
    arrays = "".join(f"_Alignas(4096) volatile double {name}[1024];" for name in names)
    reads = "".join(f"{name}[i];" for name in names)
    body = f"for (int n = 0; n < 20; n++) for (int i = 0; i < 1024; i++) {{ {reads} }}"
    (finding,) = findings_of(body, arrays)
    assert finding["kind"] == "conflict"
    assert "and 9 more" in finding["text"]


def test_a_working_set_just_over_a_level():
    body = "for (int n = 0; n < 200; n++) for (int i = 0; i < 5000; i++) data[i];"
    (finding,) = findings_of(body, "volatile double data[5000];")
    assert (finding["kind"], finding["object"]) == ("working-set", "data")


def test_churn_and_a_leak():
    findings = record(build("footprint.c"), 300).report("findings")
    assert "3.00 k blocks" in one(findings, kind="allocation-churn", function="churn")["text"]
    assert "300 B in 1 block" in one(findings, kind="leak", function="leak")["text"]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "for (int i = 0; i < 4 * N; i++) for (int j = 0; j < N; j++) a[i % N][j];",
        "for (int n = 0; n < 4; n++) { memcpy(b, (void *)a, sizeof a); USE(b); }",
        "for (int n = 0; n < 100000; n++) a[random() % N][random() % N];",
        "void *p[N * N / 4], **q = p; while (q < p + N * N / 4) *q++ = malloc(72);"
        "while (q > p) free(*--q);",
    ],
    ids=["nothing", "rows", "copy", "random", "allocator"],
)
def test_a_sound_program_has_none(body):
    assert findings_of(body, "enum { N = 512 }; volatile double a[N][N]; double b[N][N];") == []


def test_cpp_findings_blame_the_caller_of_the_library():
    source = """
        #include "case.h"
        #include <string>
        #include <vector>
        struct Order { long id; char note[100]; double price; char more[90]; int count; };
        KEEP void total(const std::vector<Order> &orders) {
            for (auto &order : orders) USE(order.price * order.count);
        }
        KEEP void names() {
            for (int i = 0; i < 20000; i++) { std::string name(40, 'x'); USE(name.data()); }
        }
        int main() {
            std::vector<Order> all(2000);
            for (int i = 0; i < 20; i++) total(all);
            names();
        }
    """
    findings = record(build_text(source, name="program.cpp")).report("findings")
    assert sorted(row["kind"] for row in findings) == ["allocation-churn", "unused-bytes"]
    assert one(findings, kind="unused-bytes")["what_if"]["change"] == "split:Order:price,count"
    assert one(findings, kind="allocation-churn")["function"] == "names()"


def test_a_long_field_that_is_only_cleared_is_cold():
    source = """
        #include "case.h"
        #include <vector>
        struct Base { long id; char tag[40]; };
        struct Order : Base { double price; unsigned flag : 3; int kind; char note[100]; };
        KEEP void total(const std::vector<Order> &orders) {
            for (auto &order : orders) USE(order.price + 1);
        }
        int main() { std::vector<Order> all(10000); for (int i = 0; i < 10; i++) total(all); }
    """
    finding = one(record(build_text(source, name="program.cpp")).report("findings"))
    assert finding["function"].startswith("total(")
    assert (finding["kind"], finding["what_if"]["change"]) == ("unused-bytes", "split:Order:price")
