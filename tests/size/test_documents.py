"""An attachment is indexed alone, however large the folder beside it."""

import bm25s

from deputize import Documents, File
from support.thinking import close_tasks, new_task  # noqa: F401


async def test_an_attachment_does_not_have_the_folder_indexed_again(tmp_path, monkeypatch):
    folder = tmp_path / "docs"
    folder.mkdir()
    for number in range(2000):
        (folder / f"{number}.txt").write_text(f"Shelf {number} holds bolts.")
    indexed, index = [], bm25s.BM25.index

    def counted(ranker, passages, **options):
        indexed.append(len(passages))
        return index(ranker, passages, **options)

    monkeypatch.setattr(bm25s.BM25, "index", counted)
    documents = Documents(folder)
    for word in ("walnut", "hazels"):
        corpus = await documents.open(new_task("?", File("note.txt", f"Buy a {word}".encode())))
        assert corpus.search(word, 1)[0].source == "note.txt"
        assert corpus.search("shelf 1234", 1)[0].source == "1234.txt"
    assert sorted(indexed) == [1, 1, 2000]
