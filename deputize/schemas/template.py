"""The `{{ ... }}` references in a plan's text. What one inserts is never expanded again."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

Reference = tuple[str, ...]
"""The dotted name, in pieces: `("steps", "a", "text")`."""

# Braces around anything else, such as nested JSON, are plain text. `{{ "{{" }}` writes the pair.
_PATTERN = re.compile(r"""\{\{\s*(?:([^\W\d][\w-]*(?:\.[\w-]+)*)|["']\{\{["'])\s*\}\}""")


def references(template: str) -> list[Reference]:
    return [tuple(name.split(".")) for name in _PATTERN.findall(template) if name]


def templates_in(value: object) -> Iterator[str]:
    """Each text in a JSON value. An object's keys are not templates."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from templates_in(each)


def sole_reference(template: str) -> Reference | None:
    """The reference that a template consists of, if it is nothing but one."""
    match = _PATTERN.fullmatch(template.strip())
    return tuple(match[1].split(".")) if match and match[1] else None


def render(template: str, insert: Callable[[Reference], str]) -> str:
    return _PATTERN.sub(
        lambda match: insert(tuple(match[1].split("."))) if match[1] else "{{", template
    )


def rendered_size(template: str, insert: Callable[[Reference], str]) -> int:
    """The bytes that `render` would give, without putting them together."""
    uses = Counter(references(template))
    inserted = sum(times * _size(insert(reference)) for reference, times in uses.items())
    return _size(render(template, lambda _: "")) + inserted


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def literal(text: str) -> str:
    """A template that renders as exactly this text."""
    return text.replace("{{", '{{ "{{" }}') if _PATTERN.search(text) else text
