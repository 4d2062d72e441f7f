from tests import scripted

CODE = """
def fee(amount, member, waived=False):
    total = amount
    if member:
        total -= 1
    if waived:
        total = 0
        total += amount * 0
    return total


def refund(amount):
    if amount > 3:
        return amount - 3
    return 0


def _double(amount):
    return amount * 2
"""
TESTS = """
from fee import _double, fee


def test_fee():
    assert (fee(5, True), fee(5, False)) == (4, 5)


def test_double():
    assert _double(4) == 8
"""


def test_a_loose_branch_an_unrun_function_and_a_test_only_helper_get_one_finding_each(repo):
    review = repo.change({"README": ""}, {"fee.py": CODE, "test_fee.py": TESTS}).review("--fail-on", "minor")

    assert review.status == 1
    assert review.summary() == [
        ("test-only-code", "note", "fee.py:17"),
        ("uncovered-code", "minor", "fee.py:11"),
        ("untested-term", "minor", "fee.py:5"),
    ]


def test_a_table_that_no_test_reads_gets_one_finding():
    table = (
        "def colours():\n    return {\n" + "".join(f"        {n}: f({n}),\n" for n in range(5)) + "    }\n\n\nf = str\n"
    )
    test = "from table import colours\n\n\ndef test_does_not_crash():\n    colours()\n"
    review = scripted.review({}, {"table.py": table, "test_table.py": test})

    assert review.summary() == [("untested-term", "note", "table.py:3")]


def test_many_unrun_functions_of_a_file_share_a_finding_and_a_getter_has_none():
    code = "".join(f"def {name}(a):\n    return a + 1\n" for name in ("_helper", "one", "two"))
    head = {
        "many.py": code,
        "box.py": "def size(box):\n    return box.size\n",
        "test_it.py": "def test_it():\n    pass\n",
    }
    (finding,) = scripted.review({}, head).findings()

    assert (finding["path"], finding["line"]) == ("many.py", 3)
    assert "`two` and `_helper`" in finding["message"]


def test_code_that_only_moved_gets_no_finding_but_a_copy_does():
    guard = "    if n < 0:\n        n = -n\n"
    base = {
        "lib.py": f"def f(n):\n{guard}    return 1\n",
        "test_lib.py": "import lib\n\n\ndef test_f():\n    lib.f(1)\n",
    }
    moved = f"def f(n):\n    check(n)\n    return 1\n\n\ndef check(n):\n{guard}"

    def severities(head):
        return {finding["severity"] for finding in scripted.review(base, {"lib.py": head}).findings()}

    assert severities(moved) == {"note"}
    assert "minor" in severities(moved.replace("    check(n)", f"{guard}    check(n)"))
