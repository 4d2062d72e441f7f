import pytest

from tests.go_support import needs_go

pytestmark = needs_go
CODE = "package m\n\nfunc V() int {{\n\treturn {}\n}}\n"
TEST = """
package m

import "testing"

func TestOk(t *testing.T) {{}}

func TestV(t *testing.T) {{
	t.Run("a", func(t *testing.T) {{ {} }})
	t.Run("a[0]", func(t *testing.T) {{ if V() != 1 {{ t.Fail() }} }})
}}
"""


@pytest.mark.parametrize("sibling", ["", "t.Fail()"], ids=["green", "red at the merge base too"])
def test_a_broken_subtest_is_a_regression_whatever_its_sibling_does(repo, sibling):
    base = {"go.mod": "module example.com/m\n\ngo 1.21\n", "m.go": CODE.format(1), "m_test.go": TEST.format(sibling)}
    (finding,) = repo.change(base, {"m.go": CODE.format(2)}).review().findings("regression")

    assert (finding["test"], finding["path"]) == ("m_test.go::TestV/a[0]", "m.go")
