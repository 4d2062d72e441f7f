"""One change for every layout. A test holds its first site and none its second, so running the wrong code shows."""

BASE = "def cents(grams, zone):\n    billable = grams\n    rate = {'HOME': 4}[zone]\n    return billable * rate\n"
HEAD = BASE.replace("= grams", "= max(grams, 100)").replace("[zone]", "[zone.upper()]")
TEST = "from {module} import cents\n\n\ndef test_minimum():\n    assert cents(5, 'HOME') == 400\n"
TEST_IN_A_CHILD = """
    import subprocess, sys

    def test_minimum(tmp_path):
        program = "from {module} import cents; print(cents(5, 'HOME'))"
        assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"400"
"""
PROJECT = '[project]\nname = "postage"\nversion = "1"\n'


def change(repo, path, files, module="postage", test=TEST, tests="tests"):
    base = {".gitignore": "build\n*.egg-info\n*.so\n.venv\n", path: BASE, **files}
    repo.change(base, {path: HEAD, f"{tests}/test_postage.py": test.format(module=module)})


def assert_right(review, path):
    assert review.outcomes() == {f"{path}:2": "killed", f"{path}:3": "survived"}, review.output
    assert review.status == 0, review.output
