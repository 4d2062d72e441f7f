import pytest

from reviewbot.runners.command.junit import JUnitIds, read_cases

IDS = JUnitIds(
    [
        "svc/tests/test_a.py",
        "svc/tests/base.py",
        "tests/test_a.py",
        "svc/src/test/com/x/CartTest.java",
        "svc/a.test.js",
    ],
    "svc",
)


def read(tmp_path, content):
    (tmp_path / "out.xml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cases([tmp_path / "out.xml"], IDS, tmp_path)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('classname="tests.test_a" name="test_x[1.5]"', "svc/tests/test_a.py::test_x[1.5]"),
        ('classname="tests.test_a.Outer.Inner" name="test_x"', "svc/tests/test_a.py::Outer::Inner::test_x"),
        ('classname="tests.test_a.Heir" name="test_x" file="tests/base.py"', "svc/tests/test_a.py::Heir::test_x"),
        ('classname="" name="tests.test_a"', "svc/tests/test_a.py"),
        ('classname="com.x.CartTest" name="adds"', "svc/src/test/com/x/CartTest.java::adds"),
        ('classname="a.test.js" name="cart adds"', "svc/a.test.js::cart adds"),
        ('classname="cart" name="adds" file="ROOT/svc/a.test.js"', "svc/a.test.js::cart::adds"),
        ('classname="cart" name="adds"', "cart::adds"),
    ],
)
def test_an_id_comes_as_close_to_the_tests_file_as_the_xml_allows(tmp_path, attributes, expected):
    (case,) = read(tmp_path, f"<testsuite><testcase {attributes}/></testsuite>".replace("ROOT", str(tmp_path)))
    assert (case.id, case.defined_as) == (expected, expected.partition("[")[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_colours_are_read_and_repeated_names_kept_apart(tmp_path, encoding):
    text = """<testsuites xmlns="urn:x"><testsuite>
        <testcase name="a" time="1,5"/><testcase name="a"><failure message="assert 1 == 2"/></testcase>
        <testcase name="b"><failure>KeyError: 1</failure></testcase><testcase name="c"><error/></testcase>
        <testcase name="d"><skipped/></testcase>
    </testsuite></testsuites>"""
    assert [(case.id, case.colour, case.by_check) for case in read(tmp_path, text.encode(encoding))] == [
        ("a", "green", False),
        ("a (2)", "red", True),
        ("b", "red", False),
        ("c", "red", False),
        ("d", "skipped", False),
    ]


def test_colour_codes_do_not_spoil_a_report_but_being_cut_off_does(tmp_path):
    assert read(tmp_path, '<testcase name="a"><failure>\x1b[31mno&#27;[0m</failure></testcase>')[0].colour == "red"
    assert read(tmp_path, '<testsuite><testcase name="a"/>') is None
