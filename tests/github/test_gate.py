import pytest
from msgspec.structs import replace

from reviewbot.change.model import Target
from reviewbot.errors import UsageError
from reviewbot.github.publish import check_can_post, publish
from reviewbot.model.change import PullRequest
from tests.report.samples import CROWDED, FAILING, INCONCLUSIVE, finding


@pytest.fixture
def annotations(in_actions, capsys):
    in_actions("pull_request")

    def show(report):
        publish(report, post=False)
        return capsys.readouterr().out.splitlines()

    return show


def levels(lines):
    return [line.split()[0] for line in lines]


def test_outside_actions_nothing_is_printed(capsys):
    publish(FAILING, post=False)
    assert capsys.readouterr() == ("", "")


def test_a_step_gets_annotations_a_summary_and_outputs_with_no_request(hub, annotations, tmp_path):
    lines = annotations(FAILING)
    assert levels(lines) == ["::error", "::error", "::warning"]
    assert lines[0].startswith(
        "::error file=tests/test_rest.py,line=4,title=`test_create` compares `want` with itself::"
    )
    assert (tmp_path / "summary").read_text().startswith("## Not LGTM")
    assert (tmp_path / "output").read_text() == "verdict=fail\nmajors=2\nminors=1\nnotes=0\n"
    assert not hub.requests


def test_what_fails_the_gate_is_an_error(annotations):
    assert levels(annotations(replace(FAILING, fail_on="minor"))) == ["::error"] * 3
    assert levels(annotations(replace(FAILING, fail_on="never"))) == ["::warning"] * 3
    assert annotations(INCONCLUSIVE)[0].startswith("::error title=reviewbot%3A suite-does-not-start::The tests do not")


def test_no_more_annotations_are_written_than_a_runner_keeps(annotations):
    assert levels(annotations(CROWDED)) == ["::error"] + ["::warning"] * 10


def test_a_findings_text_cannot_leave_its_annotation(annotations):
    text = "a,b::c%0A\n::stop-commands::x ##[error]"
    [line] = annotations(replace(FAILING, findings=(finding(path=text, title=text, message=text),)))
    _, properties, message = line.split("::", 2)
    assert [pair.partition("=")[0] for pair in properties.split(",")] == ["warning file", "line", "title"]
    assert message.startswith("a,b::c%250A ")
    assert "##[" not in line


def test_posting_is_refused_before_the_review_without_a_pull_request_or_a_token(hub, tmp_path):
    with pytest.raises(UsageError, match="needs a pull request"):
        check_can_post(Target(tmp_path, None, "a", "b", "main"))
    with pytest.raises(UsageError, match="needs a GitHub token"):
        check_can_post(Target(tmp_path, None, "a", "b", "main", pull_request=PullRequest(repository="a/b", number=1)))
