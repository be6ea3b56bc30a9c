"""From a file's bytes to its blocks of text, whatever its format and encoding."""

import csv
import io
import json
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from deputize.files import decode
from deputize.tools.documents.markup import read_html, read_markdown
from deputize.tools.documents.outline import Outline
from deputize.tools.documents.passages import MAX_LENGTH, Block

MAX_BYTES = 32 * 1024 * 1024
_SUFFIXES = {
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/html": ".html",
    "text/csv": ".csv",
    "application/json": ".json",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
}


def read_document(name: str, raw: bytes, media_type: str = "") -> list[Block]:
    """A ValueError says why the file cannot be read."""
    reader = reader_for(name, len(raw), media_type)
    try:
        blocks = reader(raw)
    except ImportError:
        raise ValueError("it needs Deputize's `documents` extra") from None
    except ValueError:
        raise
    except Exception as error:  # The PDF and docx libraries raise all kinds on a damaged file.
        raise ValueError("it is damaged, or not what its name says") from error
    if not blocks:
        raise ValueError("it has no text")
    return blocks


def reader_for(name: str, size: int, media_type: str = "") -> Callable[[bytes], list[Block]]:
    """Raises ValueError for a file that is not worth opening."""
    if size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
    suffix = PurePath(name).suffix.lower()
    if suffix not in _TEXT and suffix not in _BINARY:
        suffix = _SUFFIXES.get(media_type.partition(";")[0].strip(), suffix)
    if suffix in _BINARY:
        return _BINARY[suffix]
    if suffix in _TEXT:
        return lambda raw: _TEXT[suffix](decode(raw, strict=True))
    raise ValueError(f"{suffix} files are not read")


def _plain(text: str) -> list[Block]:
    outline = Outline()
    for paragraph in re.split(r"\n\s*\n", text):
        # A line that goes on in lower case, or follows a full one, was only wrapped.
        lines: list[list[str]] = []
        for line in filter(None, map(str.strip, paragraph.splitlines())):
            if lines and (line[0].islower() or len(lines[-1][-1]) >= 60):
                lines[-1].append(line)
            else:
                lines.append([line])
        for wrapped in lines:
            outline.text(" ".join(wrapped))
    return outline.finish()


def _table(text: str) -> list[Block]:
    text = re.sub(r"\Asep=.\n", "", text)

    def rows(delimiter: str, text: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in rows(delimiter, text[:20000]) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    outline = Outline()
    outline.table(rows(max("\t;,|", key=evenness), text))
    return outline.finish()


def _json(text: str) -> list[Block]:
    # Numbers stay as they were written: 12.50 is not 12.5 to someone who searches for it.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    blocks: list[Block] = []
    start = re.compile(r"\S")
    at = 0
    while found := start.search(text, at):
        try:
            value, at = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError:
            return _plain(text)  # Comments or a trailing comma: its words can still be found.
        blocks += _records(value, ())
    return blocks


def _records(value: Any, path: tuple[str, ...]) -> Iterator[Block]:
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _records(item, path)
    elif isinstance(value, dict) and len(_flat(value)) > MAX_LENGTH:
        long = {key: item for key, item in value.items() if len(_flat(item)) > MAX_LENGTH // 3}
        yield from _records_of(_flat({k: v for k, v in value.items() if k not in long}), path)
        title = [value[k] for k in ("title", "name", "id") if isinstance(value.get(k), str)][:1]
        for key, item in long.items():
            yield from _records(item, (*path, *title, key))
    else:
        yield from _records_of(_flat(value), path)


def _records_of(text: str, path: tuple[str, ...]) -> list[Block]:
    return [Block(path, text, whole=True)] if text else []


def _flat(value: Any, *, nested: bool = False) -> str:
    if isinstance(value, dict):
        text = "; ".join(f"{key}: {_flat(item, nested=True)}" for key, item in value.items())
        return f"({text})" if nested else text
    if isinstance(value, list):
        return ", ".join(_flat(item, nested=True) for item in value)
    return value if isinstance(value, str) else json.dumps(value)


def _pdf(raw: bytes) -> list[Block]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    reader = pypdf.PdfReader(io.BytesIO(raw))
    if reader.is_encrypted and not reader.decrypt(""):
        raise ValueError("it needs a password")
    return [
        block._replace(headings=(f"page {number}",))
        for number, page in enumerate(reader.pages, 1)
        for block in _plain(page.extract_text())
    ]


def _docx(raw: bytes) -> list[Block]:
    import docx
    from docx.table import Table

    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > 4 * MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 18} MiB")
    outline = Outline()
    for item in docx.Document(io.BytesIO(raw)).iter_inner_content():
        if isinstance(item, Table):
            outline.table([cell.text for cell in row.cells] for row in item.rows)
        elif style := re.fullmatch(r"Title|Heading (\d)", (item.style and item.style.name) or ""):
            outline.heading(int(style[1] or 0), item.text)
        else:
            outline.text(item.text)
    return outline.finish()


_BINARY = {".pdf": _pdf, ".docx": _docx}
_TEXT: dict[str, Callable[[str], list[Block]]] = {
    **dict.fromkeys(("", ".txt", ".text", ".rst", ".log", ".yaml", ".yml"), _plain),
    **dict.fromkeys((".md", ".markdown", ".mdx"), read_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
    **dict.fromkeys((".csv", ".tsv"), _table),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
}
