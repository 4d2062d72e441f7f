"""Whatever the tests or the user do, the checkout is untouched and no process or temporary file is left."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from reviewbot.runners.janitor import scratch_folder, watched
from tests.support import COMMAND

GUARDED = "def work(safe):\n{guard}    {harm}\n"
TEST = "from lib import work\n\n\ndef test_work():\n    assert work(True) == 1\n"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def leftovers(repo, temporary):
    processes = [
        process.info["cmdline"]
        for process in psutil.process_iter(["cmdline", "cwd"])
        if str(temporary) in f"{process.info['cwd']} {process.info['cmdline']}"
    ]
    return [*processes, *os.listdir(temporary), *repo.git("status", "--porcelain", "--ignored").splitlines()]


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def guard_against(repo, harm, test=TEST):
    base = {"lib.py": GUARDED.format(guard="", harm=harm)}
    head = {"lib.py": GUARDED.format(guard="    if safe:\n        return 1\n", harm=harm), "test_lib.py": test}
    return repo.change(base, head)


def test_an_endless_loop_is_caught_and_ended(repo, temporary):
    review = guard_against(repo, "while True: pass").review()

    (revert,) = [experiment for experiment in review.report["experiments"] if experiment["kind"] == "revert"]
    assert (review.status, revert["outcome"], revert["killed_by"]) == (0, "timeout", ["test_lib.py::test_work"])
    assert leftovers(repo, temporary) == []


def test_a_tests_bad_habits_change_no_outcome(repo, temporary):
    test = r"""
        import os, subprocess
        from lib import work

        def test_work():
            assert os.read(0, 1) == b""
            os.write(1, b"x" * 30_000_000)
            os.write(2, b"\xff\xfe")
            subprocess.Popen(["sleep", "600"], start_new_session=True, env={"PATH": os.defpath})
            assert work(True) == 1
        """
    guard_against(repo, "return 0", test).commit({"pytest.ini": "[pytest]\naddopts = -s\n"})
    review = repo.review()

    assert (review.status, review.outcomes()) == (0, {"lib.py:2": "killed"})
    assert leftovers(repo, temporary) == []


def start(repo, *more, **options):
    command = [*COMMAND, "run", "main...pr", "--python", sys.executable, *more]
    return subprocess.Popen(
        command, cwd=repo.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_signal_in_mid_run_leaves_nothing_behind(repo, temporary, tmp_path, number, status):
    begun = tmp_path / "begun"
    guard_against(
        repo,
        "return 0",
        f"import time\n\n\ndef test_slow():\n    open({str(begun)!r}, 'w').close()\n    time.sleep(600)\n",
    )
    review = start(repo, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    assert eventually(begun.exists)
    review.send_signal(number)
    output, _ = review.communicate()

    assert review.returncode == status
    assert "Traceback" not in output
    assert eventually(lambda: not leftovers(repo, temporary)), leftovers(repo, temporary)


def test_the_next_run_clears_what_a_dead_one_left(temporary, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    dead = subprocess.Popen(["true"])
    dead.wait()
    (temporary / f"reviewbot-run-{dead.pid}-abc/tree").mkdir(parents=True)

    with scratch_folder() as scratch, watched(scratch):
        assert os.listdir(temporary) == [scratch.name]


def test_a_full_disk_gives_no_verdict_and_no_traceback(repo, temporary):
    guard_against(repo, "return 0")
    review = start(repo, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    output, _ = review.communicate()

    assert review.returncode == 3
    assert "disk is full" in output
    assert "Traceback" not in output
    assert leftovers(repo, temporary) == []


def test_two_reviews_at_once_agree(repo, temporary):
    guard_against(repo, "return 0")
    reviews = [start(repo), start(repo)]
    verdicts = [review.communicate()[0].strip().splitlines()[-1] for review in reviews]

    assert [review.returncode for review in reviews] == [0, 0]
    assert verdicts[0] == verdicts[1]
    assert leftovers(repo, temporary) == []


def test_a_budget_that_ends_before_the_reverts_gives_no_verdict(repo, temporary):
    guard_against(repo, "return 0", "import time\n\n\ndef test_slow():\n    time.sleep(600)\n")
    review = repo.review("--budget", "2")

    assert (review.status, review.report["problems"][0]["name"]) == (3, "out-of-time")
    assert set(review.outcomes().values()) == {"skipped"}
    assert leftovers(repo, temporary) == []
