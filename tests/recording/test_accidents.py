"""Whatever ends or fills up, the program is unharmed and what was recorded can be read."""

import os
import random
import resource
import signal
import subprocess

import pytest
from service import ask, pid_of, recording

from support import GLIMPSES, PATIENCE, TESTS, Trace, build, fresh, glimpses, record, run

# Random enough that its trace takes megabytes.
NOISY = ("references.c", 1, 3_000_000)


def noisy_command():
    return build(NOISY[0], "-no-pie"), *NOISY[1:]


def test_a_killed_program_leaves_a_whole_trace():
    trace, program = Trace(fresh()), build("service.c")
    with recording(trace, program) as recorder:
        assert [ask(recorder, 1) for _ in range(50)] == list(range(1, 51))
        os.kill(pid_of(program, recorder), signal.SIGKILL)
        assert recorder.wait(PATIENCE) == 128 + signal.SIGKILL
    assert trace.calls("serve") == 50
    assert trace.report("summary")["exit_status"] == 128 + signal.SIGKILL


def test_the_program_outlives_a_killed_recorder():
    trace = Trace(fresh())
    with recording(trace, build("service.c")) as recorder:
        assert ask(recorder, 1) == 1
        recorder.kill()
        # Far more than a ring holds, so a thread that waited for room would never finish.
        answers, _ = recorder.communicate("1\n" * 100_000, timeout=PATIENCE)
    assert answers.split()[-1] == "100001"
    assert not trace.report("summary")["complete"]


def test_the_trace_has_its_name_before_the_program_first_answers():
    program = build("service.c")
    for _ in range(30):
        path = fresh()
        with recording(path, program) as recorder:
            assert ask(recorder, 1) == 1
            assert path.exists()
            recorder.communicate("", timeout=PATIENCE)


def test_a_program_can_fork_and_exec_after_the_recorder_is_killed():
    script = "read n; echo $n; read n; seq $n | sort -rn | head -n 1; exec env -i env A=1"
    with recording(fresh(), "sh", "-c", script, stderr=subprocess.STDOUT) as recorder:
        assert ask(recorder, 1) == 1
        recorder.kill()
        recorder.wait()
        assert recorder.communicate("5000\n", timeout=PATIENCE)[0] == "5000\nA=1\n"


def assert_cut_short_but_unharmed(result, trace):
    assert result.stdout == run(*noisy_command()).stdout
    assert str(trace) in result.stderr or "space" in result.stderr
    summary = trace.report("summary")
    assert not summary["complete"] and 0 < summary["references"] < NOISY[2]


def test_a_full_disk():
    folder, trace = fresh(), Trace(fresh())
    folder.mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=2m none {folder}"
    if run(*private, mount, status=None).status != 0:
        pytest.skip("this system does not let users mount a small file system")
    script = f'{mount} && "$@"; status=$?; cp {folder}/trace {trace}; exit $status'
    command = [GLIMPSES, "record", "-q", "-o", folder / "trace", *noisy_command()]
    result = run(*private, script, "sh", *command, status=None)
    assert result.status in (0, 125)
    assert_cut_short_but_unharmed(result, trace)


def test_a_limit_on_file_size():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, resource.RLIM_INFINITY))

    trace = record(*noisy_command(), status=None, preexec_fn=limit)
    assert trace.result.status in (0, 125)
    assert_cut_short_but_unharmed(trace.result, trace)


def test_a_failed_start_keeps_the_old_trace():
    trace = record("true")
    before = trace.path.read_bytes()
    # Only the kernel finds out that this cannot run.
    orphan = fresh()
    orphan.write_text("#!/no/such/interpreter\n")
    orphan.chmod(0o755)
    for program in "no-such-program", orphan, TESTS:
        assert glimpses("record", "-o", trace, "--", program, status=None).status in (126, 127)
        assert trace.path.read_bytes() == before


@pytest.fixture(scope="module")
def whole():
    trace = record(build("references.c"), 1, 300_000)
    return trace.path.read_bytes(), totals(trace).stdout


def totals(trace):
    return glimpses("report", "--json", trace, "summary", "cache", "heap", status=None)


@pytest.mark.parametrize("harm", ["cut", "change", "drop", "repeat"])
def test_damage_is_never_silent(whole, harm):
    data, want = whole
    chance = random.Random(harm)
    places = [*range(0, 24, 5), len(data) - 1, len(data) - 9, *chance.sample(range(len(data)), 12)]
    for at in places:
        before, after = data[:at], data[at:]
        damaged = fresh()
        damaged.write_bytes(
            {
                "cut": before,
                "change": before + bytes([after[0] ^ chance.randint(1, 255)]) + after[1:],
                "drop": before + after[4096:],
                "repeat": before + after[:4096] + after,
            }[harm]
        )
        result = totals(damaged)
        assert result.status in (0, 2), f"at {at}"
        assert result.stderr or (result.status, result.stdout) == (0, want), f"at {at}"
        damaged.unlink()


def test_a_cut_trace_holds_the_start_of_the_run():
    trace = record(*noisy_command())
    window = ("--from", 500_000, "--to", 501_000)
    want = trace.dump(*window)
    os.truncate(trace.path, trace.path.stat().st_size * 3 // 4)
    assert want and trace.dump(*window) == want
    assert not trace.report("summary")["complete"]
