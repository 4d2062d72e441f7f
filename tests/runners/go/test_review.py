"""Whole reviews of Go changes."""

from tests.go_support import needs_go

pytestmark = needs_go

MODULE = "module example.com/shop\n\ngo 1.21\n"
ORDER = """
    package order

    type Options struct {
        Notes []string
        Rush  bool
    }

    func Place(options *Options, send func(Options)) {
        %s
    }
    """


def test_an_aliasing_test_is_proved_and_its_fix_closes_the_gap(repo):
    repo.change(
        {"go.mod": MODULE, "order/order.go": ORDER % "options.Rush = false\n        send(*options)"},
        {
            "order/order.go": ORDER % "send(*options)",
            "api/api_test.go": """
                package api

                import (
                    "reflect"
                    "testing"

                    "example.com/shop/order"
                )

                func TestRushIsKept(t *testing.T) {
                    want := &order.Options{Rush: true}
                    var got *order.Options
                    order.Place(want, func(sent order.Options) { got = &sent })
                    if !reflect.DeepEqual(got, want) {
                        t.Fatalf("got %v, want %v", got, want)
                    }
                }
                """,
        },
        "fix: keep rush orders",
    )

    first = repo.review()

    assert first.status == 1
    assert ("aliasing-test", "major", "TestRushIsKept") in first.summary()
    assert list(first.outcomes().values()) == ["survived"]
    assert repo.git("status", "--porcelain") == ""

    assert repo.reviewbot("fix").returncode == 0
    repo.commit({}, "Compare against a copy")
    second = repo.review()

    assert (second.status, second.summary()) == (0, [])
    assert list(second.outcomes().values()) == ["killed"]


def test_a_change_to_python_and_go_gets_one_report(repo):
    go = "package tax\n\nfunc Due(cents int) int {\n\treturn %s\n}\n"
    repo.change(
        {
            "service/go.mod": MODULE,
            "service/tax.go": go % "cents / 5",
            "service/tax_test.go": 'package tax\n\nimport "testing"\n\nfunc TestRuns(t *testing.T) { Due(0) }\n',
            "client/pyproject.toml": "",
            "client/tax.py": "def due(cents):\n    return cents // 5\n",
        },
        {
            "service/tax.go": go % "cents / 4",
            "client/tax.py": "def due(cents):\n    return cents // 4\n",
            "client/test_tax.py": "from tax import due\n\n\ndef test_a_quarter():\n    assert due(100) == 25\n",
        },
    )

    review = repo.review()

    assert review.outcomes() == {"client/tax.py:2": "killed", "service/tax.go:4": "survived"}
    assert [finding["path"] for finding in review.findings("unguarded-change")] == ["service/tax.go"]


def test_a_change_that_stops_an_importers_tests_from_starting_is_a_regression(repo):
    repo.change(
        {
            "go.mod": MODULE,
            "price.go": "package shop\n\nfunc Price() int {\n\treturn 1\n}\n",
            "price_test.go": 'package shop\n\nimport "testing"\n\nfunc TestRuns(t *testing.T) { Price() }\n',
            "cart/cart_test.go": """
                package cart

                import ("testing"; "example.com/shop")

                var discount = []int{0, 5}[shop.Price()]

                func TestTotal(t *testing.T) {}
                """,
        },
        {"price.go": "package shop\n\nfunc Price() int {\n\treturn 2\n}\n"},
    )

    review = repo.review()

    assert review.status == 1
    assert [finding["path"] for finding in review.findings("regression")] == ["price.go"]


def test_a_test_that_no_longer_compiles_is_blamed_on_the_changed_signature(repo):
    test = 'package %s\nimport ("testing"; "example.com/shop")\nfunc TestPrice(t *testing.T) { shop.Price(%s) }\n'
    code = "package shop\n\nfunc Price(%s) int {\n\treturn 1\n}\n"
    repo.change(
        {
            "go.mod": MODULE,
            "price.go": code % "",
            "price_test.go": test % ("shop_test", ""),
            "cart/cart_test.go": test % ("cart", ""),
        },
        {"price.go": code % "count int", "price_test.go": test % ("shop_test", "1")},
    )

    (finding,) = repo.review().findings("regression")

    assert (finding["path"], finding["line"]) == ("price.go", 3)
    assert "turns it green" in finding["message"]


def test_a_module_that_go_is_too_old_for_is_no_pass(repo, monkeypatch):
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    go = "package shop\n\nfunc Price() int {\n\treturn %d\n}\n"
    repo.change({"go.mod": "module example.com/shop\n\ngo 1.999\n", "price.go": go % 1}, {"price.go": go % 2})

    done = repo.reviewbot("run", "main...pr")

    assert done.returncode == 3
    assert "Install a newer Go" in " ".join((done.stdout + done.stderr).split())


def test_a_check_that_only_new_rows_run_is_not_dead(repo):
    code = "package shop\n\nfunc Fee(n int) int {\n\treturn %s\n}\n"
    test = """
        package shop

        import "testing"

        func TestFee(t *testing.T) {
            for _, row := range []struct {
                name    string
                n, want int
            }{%s} {
                row := row
                t.Run(row.name, func(t *testing.T) {
                    t.Parallel()
                    got := %s
                    if got != row.want {
                        t.Error("wrong fee")
                    }
                })
            }
        }
        """
    base = {"go.mod": MODULE, "fee.go": code % "n", "fee_test.go": test % ('{"one", 1, 1}', "Fee(1)")}
    head = {"fee.go": code % "2 * n", "fee_test.go": test % ('{"one", 2, 4}', "Fee(row.n)")}

    assert repo.change(base, head).review().report["findings"] == []
