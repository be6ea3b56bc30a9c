"""From a file's bytes to its blocks of text, whatever its format and encoding."""

import io
import json
import logging
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from deputize.files import MAX_BYTES, check_size, decode
from deputize.protocol import valid_text
from deputize.tools.documents.markup import read_html, read_markdown
from deputize.tools.documents.outline import Outline
from deputize.tools.documents.passages import MAX_LENGTH, Block
from deputize.tools.tables.records import has_header
from deputize.tools.tables.sheets import read_sheets

_NO_TEXT = "(This page has no text. It is blank, or a scan that was not read.)"
_SUFFIXES = {
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/html": ".html",
    "text/csv": ".csv",
    "application/json": ".json",
    "application/pdf": ".pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
}


def read_document(name: str, raw: bytes, media_type: str = "") -> list[Block]:
    """A ValueError says why the file cannot be read."""
    check_size(len(raw))
    reader = _reader_for(name, media_type)
    try:
        blocks = reader(raw)
    except ImportError:
        raise ValueError("it needs Deputize's `documents` extra") from None
    except ValueError:
        raise
    except Exception as error:  # The formats' libraries raise all kinds on a damaged file.
        raise ValueError("it is damaged, or not what its name says") from error
    if not any(block.text.strip() for block in blocks):
        raise ValueError("it has no text")
    return blocks


def _reader_for(name: str, media_type: str) -> Callable[[bytes], list[Block]]:
    suffix = PurePath(name).suffix.lower()
    if suffix not in _FROM_TEXT and suffix not in _FROM_BYTES:
        declared = _SUFFIXES.get(media_type.partition(";")[0].strip(), suffix)
        # Source code is often sent as text/plain.
        suffix = suffix if suffix and declared == ".txt" else declared
    if suffix in _FROM_BYTES:
        return _FROM_BYTES[suffix]
    return lambda raw: _FROM_TEXT.get(suffix, _lines)(decode(raw, strict=True))


def _lines(text: str) -> list[Block]:
    return [Block((), text, "lines")]


def _paragraphs(text: str, *headings: str) -> list[Block]:
    return [Block(headings, each) for each in re.split(r"\n\s*\n", text) if each.strip()]


def _csv(raw: bytes) -> list[Block]:
    try:
        return _sheets(raw, workbook=False)
    except ValueError:  # An open quotation mark, say: its words can still be found.
        return _lines(decode(raw, strict=True))


def _sheets(raw: bytes, *, workbook: bool = True) -> list[Block]:
    def written(cell: object) -> str:
        return "" if cell is None else f"{cell:f}" if isinstance(cell, Decimal) else str(cell)

    outline = Outline()
    for sheet in read_sheets(raw, workbook=workbook):
        outline.heading(1, sheet.name)
        rows = [[*map(written, row.cells)] for row in sheet.rows]
        if not has_header(sheet):
            rows.insert(0, [f"column_{n + 1}" for n in range(max(map(len, rows)))])
        outline.table(rows)
    return outline.blocks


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
            return _lines(text)  # Comments or a trailing comma: its words can still be found.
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
    return [Block(path, " ".join(text.split()), "row")] if text else []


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
    texts = [valid_text(page.extract_text()).strip() for page in reader.pages]
    if not any(texts):
        return []
    return [
        block
        for number, text in enumerate(texts, 1)
        for block in _paragraphs(text or _NO_TEXT, f"page {number}")
    ]


def _docx(raw: bytes) -> list[Block]:
    import docx
    from docx.table import Table

    outline = Outline()
    for item in docx.Document(_archive(raw)).iter_inner_content():
        if isinstance(item, Table):
            outline.table([cell.text for cell in row.cells] for row in item.rows)
        elif style := re.fullmatch(r"Title|Heading (\d)", (item.style and item.style.name) or ""):
            outline.heading(int(style[1] or 0), item.text)
        else:
            outline.text(item.text)
    return outline.finish()


def _pptx(raw: bytes) -> list[Block]:
    import pptx

    outline = Outline()

    def read(shapes: Iterable[Any]) -> None:
        for shape in shapes:
            if shape.has_text_frame:
                outline.text(shape.text_frame.text.replace("\v", "\n"), preformatted=True)
            elif getattr(shape, "has_table", False):
                outline.table([cell.text for cell in row.cells] for row in shape.table.rows)
            elif getattr(shape, "has_chart", False):
                for line in _chart(shape.chart):
                    outline.text(line)
            else:
                read(getattr(shape, "shapes", ()))  # A group.

    for number, slide in enumerate(pptx.Presentation(_archive(raw)).slides, 1):
        outline.heading(1, f"slide {number}")
        read(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            outline.text(notes.text)
    return outline.blocks


def _chart(chart: Any) -> Iterator[str]:
    """Its title, and then a line for each series."""
    if chart.has_title:
        yield chart.chart_title.text_frame.text
    with suppress(NotImplementedError, ValueError):  # python-pptx lacks some kinds, such as 3-D.
        for plot in chart.plots:
            for series in plot.series:
                points = zip(plot.categories, series.values, strict=False)
                if shown := [f"{name}: {y:.15g}" for name, y in points if y is not None]:
                    yield "; ".join(filter(None, [series.name, *shown]))


def _archive(raw: bytes) -> io.BytesIO:
    """An Office file, which is a ZIP archive, if it is safe to unpack."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > 4 * MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 18} MiB")
    return io.BytesIO(raw)


_FROM_BYTES: dict[str, Callable[[bytes], list[Block]]] = {
    ".pdf": _pdf,
    ".docx": _docx,
    ".pptx": _pptx,
    **dict.fromkeys((".xlsx", ".xlsm"), _sheets),
    **dict.fromkeys((".csv", ".tsv"), _csv),
}
_FROM_TEXT: dict[str, Callable[[str], list[Block]]] = {
    **dict.fromkeys((".txt", ".text", ".rst"), _paragraphs),
    **dict.fromkeys((".md", ".markdown", ".mdx"), read_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
}
