from reviewbot.runners.go.failures import explain
from reviewbot.runners.go.transcript import GoTestRun


def test_a_reported_race_is_a_failed_check(tmp_path):
    output = ["WARNING: DATA RACE\n", "    testing.go:1399: race detected during execution of test\n"]
    failure = explain("m_test.go::TestAdd", GoTestRun("TestAdd", "FAIL", output=output), tmp_path, "")
    assert (failure.by_check, failure.message) == (True, "race detected during execution of test")
