from mutators import names


def test_names_split_at_dots_underscores_capitals_and_digits():
    assert names.parts("self.HTTPLog_v2") == ("self", "http", "log", "v", "2")


def test_login_is_not_log():
    assert names.has_part("self._auditLog", {"log"})
    assert not names.has_part("self.login", {"log"})


def test_a_pattern_fits_a_whole_name_or_a_dotted_tail():
    assert names.matches("audit.record", ["audit.*"])
    assert names.matches("self.audit.record", ["audit.*"])
    assert not names.matches("preaudit.record", ["audit.*"])
    assert not names.matches("audit.record", [])
