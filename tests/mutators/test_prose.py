from mutators.prose import contrasted


def test_two_texts_are_shown_where_they_differ():
    assert contrasted("a\nb", "a\n\nb") == ("`a↵b`", "`a↵↵b`")
    assert contrasted("x" * 30 + "1", "x" * 30 + "2", 12) == ("`…xxx1`", "`…xxx2`")
