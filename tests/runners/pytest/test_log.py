"""The log of events and the time limits hold up on a busy machine."""

import os
from unittest.mock import MagicMock, Mock

import psutil

from reviewbot.runners.process import Meter
from reviewbot.runners.pytest.guest.messages import EventWriter, Loaded, encode
from reviewbot.runners.pytest.log import EventLog


def test_a_line_is_taken_once_wherever_a_read_cuts_it(tmp_path):
    data = encode(Loaded("a.py"), Loaded("b.py"))
    for cut in range(len(data)):
        log = EventLog(tmp_path / str(cut))
        log.file.write_bytes(data[:cut])
        log.update()
        log.file.write_bytes(data)
        log.update()

        assert log.loaded == {"a.py", "b.py"}


def test_a_writer_that_is_killed_in_mid_line_spoils_no_other_event(tmp_path):
    log = EventLog(tmp_path / "log")
    log.file.write_bytes(encode(Loaded("a.py"))[:-5])
    writer = EventWriter(str(log.file))

    writer.send(Loaded("b.py"))
    log.update()

    os.close(writer._file)
    assert log.loaded == {"b.py"}


def test_time_spent_waiting_for_a_core_does_not_count(monkeypatch):
    clock, process = Mock(), MagicMock(**{"cpu_times.return_value": (0, 0, 0, 0), "children.return_value": []})
    process.memory_info.return_value.rss = 0
    clock.monotonic.return_value = 0
    monkeypatch.setattr("reviewbot.runners.process.time", clock)
    monkeypatch.setattr(psutil, "Process", lambda pid: process)
    meter = Meter(0)

    clock.monotonic.return_value, process.status.return_value = 0.125, psutil.STATUS_RUNNING
    meter.read()
    while_starved = meter.seconds
    clock.monotonic.return_value, process.status.return_value = 0.25, psutil.STATUS_SLEEPING
    meter.read()

    assert (while_starved, meter.seconds) == (0, 0.125)
