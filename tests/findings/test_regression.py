from tests import scripted

BASE = {
    "cart.py": "def total(prices):\n    gross = sum(prices)\n    tax = gross // 10\n    return gross + tax\n",
    "test_cart.py": """
    import pytest

    from cart import total


    @pytest.mark.parametrize("price", [10, 20])
    def test_total(price):
        assert total([price]) == price * 11 // 10


    def test_empty():
        assert total([]) == 0


    def test_long_red():
        assert total([1]) == 7
    """,
}


def test_tests_that_the_change_breaks_are_traced_to_one_site_and_one_finding(repo):
    head = {"cart.py": BASE["cart.py"].replace("sum(prices)", "sum(list(prices))").replace("// 10", "// 5")}
    review = repo.change(BASE, head).review()

    (finding,) = review.findings("regression")
    assert (review.status, finding["path"], finding["line"]) == (1, "cart.py", 3)
    assert finding["test"] == "test_cart.py::test_total[10]"
    assert "test_total[20]" in finding["message"]
    assert "test_long_red" not in finding["message"]


def test_a_test_that_needs_that_site_and_another_put_back_joins_its_finding():
    code = "def name():\n    return {!r}\n\n\ndef size():\n    return {}\n"
    finds = "{'here': 1}[lib.name()]"
    tests = f"import lib\ndef test_name():\n    {finds}\ndef test_both():\n    {finds}\n    assert lib.size()\n"
    base = {"lib.py": code.format("here", 1), "test_lib.py": tests}
    (finding,) = scripted.review(base, {"lib.py": code.format("gone", 0)}).findings("regression")

    assert (finding["test"], finding["line"]) == ("test_lib.py::test_name", 2)
    assert "a part in breaking `test_both`" in finding["message"]
    assert "KeyError('gone')" in finding["message"]


def test_a_test_file_that_no_longer_imports_is_a_regression(repo):
    other = {"test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"}
    review = repo.change({**BASE, **other}, {"cart.py": BASE["cart.py"] + "\n\nassert total([]) == 1\n"}).review()

    assert [(finding["test"], finding["severity"]) for finding in review.findings("regression")] == [
        ("test_cart.py", "major")
    ]


def test_a_failure_names_files_by_their_path_in_the_repository(repo):
    base = {
        "lib.py": "NAME = 'lib.py'\n",
        "test_lib.py": "import os, lib\ndef test_it():\n    os.stat(os.path.abspath(lib.NAME))\n",
    }
    (finding,) = (
        repo.change(base, {"lib.py": "NAME = 'gone.py'  # pragma: no mutate\n"}).review().findings("regression")
    )

    assert "directory: 'gone.py'" in finding["message"]


def test_state_that_now_leaks_from_one_test_into_the_next_is_a_regression():
    code = "SEEN = []\n\n\ndef note(item):\n    seen = list(SEEN)\n    seen.append(item)\n    return len(seen)\n"
    tests = "from notes import note\n\n\ndef test_a():\n    assert note(1) == 1\n"
    tests += "\n\ndef test_b():\n    assert note(2) == 1\n"
    review = scripted.review(
        {"notes.py": code, "test_notes.py": tests}, {"notes.py": code.replace("list(SEEN)", "SEEN")}
    )

    assert [(finding["test"], finding["line"]) for finding in review.findings("regression")] == [
        ("test_notes.py::test_b", 5)
    ]
