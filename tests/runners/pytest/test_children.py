"""Code is traced however a test gets it to run. Where it cannot be, the test is known to be untraced."""

import pytest

from reviewbot.runners.scenario import SomeTests
from tests.runners.support import red_tests

SCRIPT = """\
#!/usr/bin/env python
import os
def size():
    return 2
def main():
    os._exit(size() - 2)
if __name__ == "__main__":
    main()
"""
HEADER = """\
import importlib.util, multiprocessing, os, runpy, shutil, subprocess, sys
from subprocess import check_call
FILE, NAME, PYTHON = os.path.abspath("{name}.py"), "{name}", sys.executable
ENV_AT_IMPORT = dict(os.environ)
def in_process(method):
    process = multiprocessing.get_context(method).Process(target=__import__(NAME).main)
    process.start()
    process.join()
    assert process.exitcode == 0
"""
TRACED = {
    "bare_environment": "check_call([PYTHON, FILE], env={})",
    "environment_from_import": "check_call([PYTHON, FILE], env=ENV_AT_IMPORT)",
    "own_search_path": 'check_call([PYTHON, \'-c\', f\'import os, {NAME}; assert os.getenv("PYTHONPATH") == "."; '
    "{NAME}.main()'], env={'PYTHONPATH': '.'})",
    "system": "monkeypatch.delenv('PYTHONPATH'); assert os.system(f'{PYTHON} {FILE}') == 0",
    "shell": "check_call(f'true && {PYTHON} {FILE}', shell=True, env={})",
    "executable": "os.chmod(FILE, 0o755); check_call([FILE], env={'PATH': os.path.dirname(PYTHON)})",
    "isolated": "check_call([PYTHON, '-W', 'error', '-BI', FILE])",
    "no_environment": "check_call([PYTHON, '-Em', NAME])",
    "no_site": "check_call([PYTHON, '-S', '-c', 'import sys; __import__(sys.argv[1]).main()', NAME])",
    "spawn": "monkeypatch.setenv('PYTHONPATH', '.'); in_process('spawn')",
    "fork": "in_process('fork')",
    "run_path": "assert runpy.run_path(FILE)['size']() == 2",
    "other_name": "spec = importlib.util.spec_from_file_location('_tool', FILE); "
    "tool = importlib.util.module_from_spec(spec); spec.loader.exec_module(tool); assert tool.size() == 2",
}
UNTRACED = {
    "isolated_in_a_shell": "check_call(f'{PYTHON} -I {FILE}', shell=True)",
    "shell_sets_the_path": "check_call(f'PYTHONPATH=. {PYTHON} {FILE}', shell=True)",
    "from_text": "names = {}; exec(open(FILE).read(), names); assert names['size']() == 2",
    "copied": "check_call([PYTHON, shutil.copy(FILE, tmp_path / 'copy.py')])",
}
NOT_RUN = {
    "other_programs": "assert subprocess.check_output(['/usr/bin/env'], env={}) == b''; "
    "check_call(['cat', FILE], env={}); os.system('true')",
    "only_read": "assert 'size' in open(FILE).read()",
}
ROUTES = TRACED | UNTRACED | NOT_RUN


@pytest.fixture(scope="module")
def driver(shared_project):
    files = {}
    for name, body in ROUTES.items():
        test = f"{HEADER.format(name=f'by_{name}')}def test_it(monkeypatch, tmp_path):\n    {body}\n"
        files |= {f"by_{name}.py": SCRIPT, f"test_{name}.py": test}
    driver = shared_project(files, tentative=tuple(f"by_{name}.py" for name in ROUTES))
    driver.start([driver.line(f"by_{name}.py", "return 2") for name in ROUTES])
    return driver


@pytest.mark.parametrize("name", ROUTES)
def test_a_line_is_traced_or_its_test_is_untraced(driver, name):
    survey, test = driver.session.survey, f"test_{name}.py::test_it"
    (case,) = [case for case in survey.tests if case.id == test]

    assert (case.error, case.untraced) == ("", name in UNTRACED)
    assert survey.reached[driver.line(f"by_{name}.py", "return 2")] == ({test} if name in TRACED else set())


def test_a_script_is_loaded_by_whichever_route_it_runs(driver):
    assert driver.session.survey.loaded == {f"by_{name}.py" for name in TRACED | UNTRACED}


@pytest.mark.parametrize("name", ["bare_environment", "other_name", "from_text"])
def test_an_edit_of_a_script_is_seen(driver, name):
    test = f"test_{name}.py::test_it"

    assert red_tests(driver.run(SomeTests(driver.edit(f"by_{name}.py", "return 2", "return 3"), (test,)))) == [test]


def test_a_test_that_the_tracer_would_turn_red_is_green_and_untraced(python_project):
    test = """
        import subprocess, sys
        def test_it():
            subprocess.check_call([sys.executable, "-S", "-c", "import sys; assert 'json' not in sys.modules"])
        """

    survey = python_project({"test_a.py": test}).start()

    assert [(case.colour, case.untraced, case.order_dependent) for case in survey.tests] == [("green", True, False)]
    assert survey.engine.endswith("forking")


@pytest.mark.parametrize(
    "at_import",
    [
        "SIZE = int(subprocess.check_output([sys.executable, '-c', 'import lib; print(lib.size())']))",
        "exec(open('lib.py').read()); SIZE = size()",
    ],
    ids=["child", "text"],
)
def test_code_that_ran_unimported_at_collection_is_not_swapped(python_project, at_import):
    test = f"import subprocess, sys\n{at_import}\ndef test_it(): assert SIZE == 2\n"
    driver = python_project({"lib.py": "def size():\n    return 2\n", "test_a.py": test})
    span = driver.line("lib.py", "2")

    survey = driver.start([span])
    result = driver.run(SomeTests(driver.edit("lib.py", "2", "3"), ("test_a.py::test_it",)))

    assert span in survey.shared or survey.tests[0].untraced
    assert (result.engine, red_tests(result)) == ("before-import", ["test_a.py::test_it"])
