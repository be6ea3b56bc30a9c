"""The `{{ ... }}` references in a plan's text. What one inserts is never expanded again."""

import re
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


def pieces(template: str, insert: Callable[[Reference], str]) -> list[str]:
    """What joins up to the filled-in text. However often a text is inserted, it is held once."""
    found = _PATTERN.split(template)
    inserted: dict[str | None, str] = {None: "{{"}
    for at in range(1, len(found), 2):
        if (name := found[at]) not in inserted:
            inserted[name] = insert(tuple(name.split(".")))
        found[at] = inserted[name]
    return found


def literal(text: str) -> str:
    """A template that renders as exactly this text."""
    return text.replace("{{", '{{ "{{" }}') if _PATTERN.search(text) else text
