"""Whatever the tests or the user do, the checkout is untouched and no process or temporary file is left."""

import ctypes
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

from reviewbot.runners.janitor import scratch_folder, temporary_folder, watched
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
    test = f"""
        import os, time

        def test_slow(tmp_path):
            os.symlink(tmp_path, {str(begun)!r})
            time.sleep(600)
        """
    guard_against(repo, "return 0", test)
    review = start(repo, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    assert eventually(begun.exists)
    review.send_signal(number)
    output, _ = review.communicate()

    assert review.returncode == status
    assert "Traceback" not in output
    assert eventually(lambda: not leftovers(repo, temporary)), leftovers(repo, temporary)
    assert not begun.exists()  # it is a link into the worker's temporary folder


def test_ctrl_c_prints_what_is_known_as_no_verdict(repo, temporary, tmp_path):
    begun, saved = tmp_path / "begun", tmp_path / "report.json"
    test = f"""
        import pathlib, time
        import lib

        def test_fee():
            assert lib.fee(-1) == 1

        def test_tip():
            if lib.tip(-1) < 0 < lib.fee(-1):
                pathlib.Path({str(begun)!r}).touch()
                time.sleep(600)
        """
    library = "def fee(n):\n    return {0}\n\n\ndef tip(n):\n    return {0}\n"
    repo.change({"lib.py": library.format("n")}, {"lib.py": library.format("abs(n)"), "test_lib.py": test})
    options = "--jobs=1", "--json", saved
    review = start(repo, *options, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    assert eventually(begun.exists)
    review.send_signal(signal.SIGINT)
    output, _ = review.communicate()
    report = json.loads(saved.read_text())

    assert (review.returncode, report["verdict"]) == (130, "inconclusive")
    assert [problem["name"] for problem in report["problems"]] == ["interrupted"]
    assert [run["outcome"] for run in report["experiments"] if run["kind"] == "revert"] == ["killed", "skipped"]
    assert "No verdict" in output
    assert "budget ran out" not in output + saved.read_text()
    assert leftovers(repo, temporary) == []


def obey_permissions():
    """Take from root, in the program that is started next, its power to ignore the modes of files."""
    drop_from_bounding_set, dac_override, dac_read_search = 24, 1, 2
    if os.geteuid() == 0:
        for capability in (dac_override, dac_read_search):
            assert ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0) == 0


def test_read_only_leftovers_change_no_outcome_and_are_removed(repo, temporary, tmp_path):
    test = f"""
        import os, pathlib, tempfile
        import pytest
        from lib import work

        def test_work():
            with open({str(tmp_path / "used")!r}, "a") as used:
                print(tempfile.gettempdir(), file=used)
            open("lib.py", "a").close()
            for folder in (pathlib.Path("left"), pathlib.Path(tempfile.gettempdir(), "left")):
                (folder / "inner").mkdir(parents=True)
                (folder / "inner/file").touch()
                (folder / "inner").chmod(0o000)
                folder.chmod(0o500)
                with pytest.raises(PermissionError):
                    (folder / "more").touch()
            os.chmod("lib.py", 0o444)
            os.chmod(".", 0o555)
            assert work(True) == 1
        """
    guard_against(repo, "return 0", test)
    review = start(repo, "--json", tmp_path / "report.json", preexec_fn=obey_permissions)
    output, _ = review.communicate()

    assert review.returncode == 0, output
    report = json.loads((tmp_path / "report.json").read_text())
    assert [run["outcome"] for run in report["experiments"] if run["kind"] == "revert"] == ["killed"]
    assert leftovers(repo, temporary) == []
    assert not any(map(os.path.exists, (tmp_path / "used").read_text().splitlines()))


def test_a_socket_that_just_fits_the_systems_temporary_folder_fits_a_workers(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="as-long-as-that-of-macos".ljust(35, "-")) as system:
        monkeypatch.setattr(tempfile, "tempdir", system)
        with scratch_folder() as scratch:
            folders = {temporary_folder(scratch), temporary_folder(scratch)}
            assert len(folders) == 2
            for folder in folders:
                with socket.socket(socket.AF_UNIX) as server:
                    server.bind(str(folder / ("s" * (102 - len(system)))))
                assert folder.stat().st_mode & 0o077 == 0
        assert not any(folder.exists() for folder in folders)


def test_the_next_run_clears_what_a_dead_one_left(temporary, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    dead = subprocess.Popen(["true"])
    dead.wait()
    (abandoned := temporary / f"reviewbot-run-{dead.pid}-abc").mkdir()
    workers_folder = temporary_folder(abandoned)

    with scratch_folder() as scratch, watched(scratch):
        assert os.listdir(temporary) == [scratch.name]
        assert not workers_folder.exists()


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
