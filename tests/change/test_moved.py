import pytest

from mutators.model import ChangedFile
from reviewbot.change.moved import moved_lines


@pytest.mark.parametrize(
    ("line", "is_moved"),
    [
        ('    self.host = "api.example.com" + " "', True),
        ('conn.host="api.example.com"+" "', True),
        ('conn.host = "www.other.com" + " "', False),
        ('conn.host = "api.example.com" + ""', False),
        ('conn.port = "api.example.com" + " "', False),
    ],
)
def test_a_line_is_known_in_another_file_whatever_its_layout_and_receiver(line, is_moved):
    old = ChangedFile("old.py", "old.py", b'conn.host = "api.example.com" + " "', None)
    new = ChangedFile("new.py", "new.py", None, line.encode())

    assert (("new.py", 1) in moved_lines([old, new])) == is_moved
