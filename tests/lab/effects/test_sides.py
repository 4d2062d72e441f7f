"""Effects on the scripted runner, which cannot see into tests, so that only tripwires and coverage tell anything."""

from tests.scripted import review

SOURCE = """
def fare(age, member):
    if age < 5:
        if member:
            return 1
        return 0
    if age > 60 or member:
        age = age + 0
    return 10
"""


def effects(*calls):
    tests = "".join(f"def test_{index}():\n    assert lib.fare{call} == 10\n" for index, call in enumerate(calls))
    result = review({"README": ""}, {"lib.py": SOURCE, "test_lib.py": f"import lib\n{tests}"})
    return {run["action"]: run["effect"] for run in result.report["experiments"] if run["effect"]}


def effect_of(found, words):
    return next(effect for action, effect in found.items() if words in action)


def test_an_operand_that_never_decides_is_one_sided():
    found = effects((70, False), (30, False))

    assert effect_of(found, "operand `member`")["name"] == "one-sided"
    assert effect_of(found, "operand `age > 60`")["reason"] == "This runner cannot see into tests."


def test_every_covering_test_meets_the_tripwire():
    found = effects(*[(70, False)] * 30, (30, True))

    assert not effect_of(found, "operand `member`")["one_sided"]


def test_a_branch_that_is_never_entered_is_one_sided_and_one_inside_it_is_not_run():
    found = effects((30, False))

    assert effect_of(found, "age < 5")["name"] == "one-sided"
    assert effect_of(found, "if member")["reason"] == "No test runs it."


def test_every_unknown_effect_has_a_reason():
    unknown = [effect for effect in effects((70, False)).values() if effect["name"] == "unknown"]

    assert unknown
    assert all(effect["reason"] for effect in unknown)


def findings_on_an_option(call):
    old = "def save(text):\n    return write(text)\n\ndef clear():\n    return write('')\n\n"
    new = old.replace("save(text)", "save(text, sync=False)").replace("clear()", "clear(sync=False)")
    new = new.replace("write(text)", "write(text, sync=sync)").replace("write('')", "write('', sync=sync)")
    write = "def write(text, sync=False):\n    return text\n"
    test = f"import lib\ndef test_it():\n    assert lib.save('a', {call}) + lib.clear({call}) == 'a'\n"
    findings = review(
        {"lib.py": old + write, "test_lib.py": test.replace(call, "")}, {"lib.py": new + write, "test_lib.py": test}
    )
    return [finding for finding in findings.report["findings"] if finding["kind"].startswith("un")]


def test_an_added_option_that_no_test_sets_is_one_gap_wherever_it_is_handed_on():
    (finding,) = findings_on_an_option("sync=False")

    assert (finding["severity"], finding["title"]) == ("minor", "No test fails if 2 changes are undone")
    assert "No test gives `sync` another value than `False`." in str(finding)


def test_an_added_option_that_a_test_sets_is_not_one_sided():
    assert {finding["severity"] for finding in findings_on_an_option("sync=0")} == {"note"}
