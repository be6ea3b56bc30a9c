"""Putting documents before the model, through tool calls, so that the reviewer sees them too."""

import asyncio
from dataclasses import dataclass
from pathlib import PurePath

import regex

from deputize import Documents, Model, TaskContext, Toolbox
from deputize.schemas.evidence import citations, pieces_of

Passage = tuple[str, str]  # Its source and its text.

LINE = r"root ::= [^\n]+"
_SMALL_ROOM = 3000
_LABEL_BYTES = 40
# Not the point of an initial, a short title or a number.
SENTENCE_END = regex.compile(
    r"(?<=[.!?])(?<!\b\p{Lu}\p{Ll}?\.|\b\d\d?\.)\s+(?!\p{Ll})|(?<=[^.!?\P{STerm}])\s*|\n"
)
_NEW_SHARE = 0.15  # A sentence is cited if it accounts for more than this share of a claim.
_NAME_LENGTH = 10


def room_of(model: Model) -> int:
    """The bytes of text to read at once. A token is three bytes or more."""
    return _SMALL_ROOM if model.small else model.context * 3 // 2


def show(passages: list[Passage]) -> str:
    return "\n\n".join(f"[{source}]\n{text}" for source, text in passages)


@dataclass(frozen=True)
class Reader:
    task: TaskContext
    toolbox: Toolbox
    documents: Documents
    room: int

    async def names(self, *, attached: bool) -> list[str]:
        """Of the attached files, or of the folder's."""
        corpus = await self.documents.open(self.task)
        return [d.name for d in corpus.documents if d.attached == attached and not d.skipped]

    async def whole(self, names: list[str]) -> tuple[list[Passage], bool]:
        """Those of these documents that fit, if they do together, and whether that is all."""
        corpus, wanted = await self.documents.open(self.task), set(names)
        named = {each.name: each for each in corpus.documents if each.name in wanted}.values()
        sizes = {each: each.size + _LABEL_BYTES * len(each.passages) for each in named}
        fitting = [each for each, size in sizes.items() if 0 < size <= self.room]
        if sum(sizes[each] for each in fitting) > self.room:
            return [], False
        passages: list[Passage] = []
        for document in fitting:
            read, part = list[Passage](), 1
            while len(read) < len(document.passages) and (
                found := await self._call("read_document", name=document.name, part=part)
            ):
                read, part = read + found, part + 1
            passages += read
        return passages, len(fitting) == len(named)

    async def search(self, query: str) -> list[Passage]:
        return await self._call("search_documents", query=query)

    async def bears_on(self, request: str) -> bool:
        corpus = await self.documents.open(self.task)
        return any(each.attached for each in corpus.documents) or bool(await self._best(request))

    async def meant_by(self, request: str) -> list[str]:
        """The documents that a request names, else its files, else the one that it matches best."""
        corpus = await self.documents.open(self.task)
        readable = [each for each in corpus.documents if not each.skipped]
        sent = {file.name for file in self.task.files}
        return (
            [each.name for each in corpus.documents if PurePath(each.name).name in request]
            or [each.name for each in readable if each.name in sent]
            or [each.name for each in corpus.documents if each.name in sent]
            or [each.name for each in readable if each.attached]
            or [source for source, _ in await self._best(request)]
            or [each.name for each in readable]
        )

    async def cite(self, claims: list[str], passages: list[Passage], question: str) -> None:
        """Cite the sentences behind each claim. A small model rewords what it is told to copy."""
        sentences = {
            sentence.strip(): pieces_of(f"{source} {sentence}")
            for source, text in passages
            for sentence in SENTENCE_END.split(text)
            if sentence.strip()
        }
        cited: set[bytes] = set()
        for claim in map(pieces_of, claims):
            while sentences:
                unmet = claim - cited
                best = max(sentences, key=lambda each: len(sentences[each] & unmet))
                if len(sentences[best] & unmet) <= _NEW_SHARE * len(claim):
                    break
                cited |= sentences.pop(best)
                # A sentence about someone whom the question does not name needs the link to them.
                name = " ".join(best.split()[:2]).rstrip(",;:")
                links = [each for each in sentences if name in each[1:] and name not in question]
                for quotation in [best, *links * (len(links) == 1 and len(name) >= _NAME_LENGTH)]:
                    await self.toolbox.call("cite", {"quotation": quotation})

    async def cite_if_uncited(self, answer: str, question: str) -> None:
        """A capable model is told to cite what it answers from, and does not always."""
        used = {each.tool for each in self.toolbox.evidence if not each.failed}
        if used & {"search_documents", "read_document"} and not used & {"cite", "query_tables"}:
            await self.cite([answer], await self._best(answer[:1000], 4), question)

    def cited_part_of_table(self) -> bool:
        cut = {t for each in self.toolbox.evidence for t in Documents.tables_to_query(each.result)}
        return any(each.source in cut for each in citations(self.toolbox.evidence))

    async def _best(self, query: str, limit: int = 1) -> list[Passage]:
        """A search that leaves no evidence. The first one indexes the folder, so it is slow."""
        found = await asyncio.to_thread((await self.documents.open(self.task)).search, query, limit)
        return [(each.source, each.text) for each in found]

    async def _call(self, tool_name: str, **arguments: object) -> list[Passage]:
        evidence = await self.toolbox.call(tool_name, arguments)
        return [] if evidence.failed else Documents.split(evidence.result)
