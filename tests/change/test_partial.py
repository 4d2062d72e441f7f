import shutil

import pytest

from reviewbot.change.copy import Copy
from reviewbot.change.reading import read_change
from reviewbot.change.targets import resolve
from reviewbot.errors import NoVerdictError
from tests.support import Repo


@pytest.fixture
def server(tmp_path):
    server = Repo(tmp_path / "server")
    server.commit({"src/a": "ancient", "src/b": "ancient"})
    server.change({"src/a": "old a", "src/b": "old b", "same": "same"}, {"src/a": "new a", "src/b": "new b"})
    server.git("checkout", "-q", "main")
    server.git("config", "uploadpack.allowFilter", "true")
    return server


def clone(repo, server, *options):
    shutil.rmtree(repo.root / ".git")
    repo.git("clone", "-q", "--branch=pr", *options, server.root.as_uri(), ".")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("options", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse"])
@pytest.mark.parametrize("work", [{}, {"same": "edited"}], ids=["clean", "uncommitted"])
def test_a_partial_clone_is_read_and_copied_without_a_write_to_it(repo, server, tmp_path, options, work):
    clone(repo, server, *options.split())
    repo.write(work)
    before = contents(repo.root)
    change = read_change(resolve(None, repo.root), tmp_path)

    assert set(change.paths) == {"src/a", "src/b", *work}
    for tree, text in ((change.base, "old a"), (change.head, "new a")):
        assert tree.read("src/a") == text.encode()
        assert (Copy(tree.repository, tree.commit, tmp_path / text).root / "src/a").read_text() == text
    assert contents(repo.root) == before


def test_only_the_merge_bases_own_blobs_are_fetched_and_in_one_pack(repo, server, tmp_path):
    clone(repo, server, "--filter=blob:none")
    change = read_change(resolve("pr", repo.root), tmp_path)

    (index,) = change.base.repository.glob(".git/objects/pack/*.idx")
    fetched = {line.split()[1] for line in repo.git("show-index", stdin=index.read_bytes()).splitlines()}
    assert fetched == set(server.git("rev-parse", "main:src/a", "main:src/b").split())


def test_a_remote_that_is_gone_is_named_unless_nothing_is_needed_from_it(repo, server, tmp_path):
    clone(repo, server, "--filter=blob:none")
    shutil.rmtree(server.root)
    repo.write({"same": "edited"})

    assert read_change(resolve("HEAD...HEAD", repo.root), tmp_path).paths == {}
    with pytest.raises(NoVerdictError, match=r"partial clone.*`origin`") as raised:
        read_change(resolve(None, repo.root), tmp_path)
    assert raised.value.name == "fetch-failed"
