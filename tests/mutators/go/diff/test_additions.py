from mutators.go import analyse
from tests.mutators.go.changes import change, file


def flags(base, head):
    return {
        addition.name: (addition.used_by_production, addition.used_by_tests, addition.used_without_sites)
        for addition in analyse(change(base, head)).additions
    }


def test_a_helper_that_only_a_site_calls_is_not_reached_without_it():
    head = "func F() int { return g() }\nfunc g() int { return h() }\nfunc h() int { return 2 }"
    assert flags("func F() int { return 1 }", head) == {"g": (True, False, False), "h": (True, False, False)}


def test_a_function_that_only_tests_and_itself_call_is_test_only():
    head = {"p.go": file("// see g\nfunc g() { g() }\nfunc F(g int) { _ = g }"), "p_test.go": file("var _ = g")}
    [addition] = analyse(change("func F(g int) { _ = g }", head)).additions
    assert (addition.private, addition.used_by_production, addition.used_by_tests) == (True, False, True)


def test_a_method_that_an_interface_may_call_is_reached_with_its_type():
    head = "type Old struct{}\ntype fresh struct{}\nfunc (Old) Unwrap() {}\nfunc (fresh) String() {}"
    found = flags("type Old struct{}", head)
    assert found["Old.Unwrap"] == (True, False, True)
    assert found["fresh.String"] == (True, False, False)


def test_a_private_method_that_an_interface_lists_is_used():
    base = {"p.go": file("type T struct{}"), "i.go": file("type I interface{ run() }")}
    assert flags(base, "type T struct{}\nfunc (T) run() {}") == {"T.run": (True, False, True)}


def test_the_same_name_in_another_package_is_no_use():
    base = {"p.go": file('import "x/client"\nvar V client.Request')}
    head = {"convert/c.go": "package convert\nfunc Request() {}", "p.go": base["p.go"] + "\n"}
    assert flags(base, head) == {"Request": (False, False, False)}


def test_a_body_runs_from_the_first_statement_to_the_last():
    [addition] = analyse(change("", "func F(\na int,\n) {\n// why\ng()\nh()\n}")).additions
    assert (addition.lines.first, addition.body.first, addition.body.last) == (3, 7, 8)
