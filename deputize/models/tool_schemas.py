"""A tool's schema in the form that every provider takes."""

import json
from typing import Any

_COMBINERS = ("allOf", "anyOf", "oneOf")
_MAX_DEPTH = 4

Schema = dict[str, Any]


def as_one_object(schema: Schema) -> Schema:
    """Anthropic and OpenAI refuse a request in which any tool has alternatives at its top.

    The result admits all that the schema does, and says the rest in words. A call is still checked
    against the tool's own schema.
    """
    return {**_merged(schema, schema, _MAX_DEPTH), "type": "object"}


def _merged(schema: Any, root: Schema, depth: int) -> Schema:
    if not isinstance(schema, dict) or depth < 0:
        return {}
    if not schema.keys() & {*_COMBINERS, "$ref"}:
        return schema
    whole = {key: value for key, value in schema.items() if key not in (*_COMBINERS, "$ref")}
    listed: dict[str, list[Any]] = {
        key: schema[key] if isinstance(schema.get(key), list) else [] for key in _COMBINERS
    }
    listed["allOf"] = [*listed["allOf"], _referred(schema.get("$ref"), root)]
    parts = {key: [_merged(e, root, depth - 1) for e in some] for key, some in listed.items()}
    properties, required = _properties(whole), _required(whole)
    notes = [whole.get("description")]
    for part in parts.pop("allOf"):
        properties = _properties(part) | properties
        required += _required(part)
        notes.append(part.get("description"))
    for key, choices in parts.items():
        if not choices:
            continue
        for name in dict.fromkeys(name for each in choices for name in _properties(each)):
            forms = [_properties(each)[name] for each in choices if name in _properties(each)]
            distinct = list({json.dumps(each, sort_keys=True): each for each in forms}.values())
            properties.setdefault(name, distinct[0] if len(distinct) == 1 else {"anyOf": distinct})
        required += [n for n in _required(choices[0]) if all(n in _required(e) for e in choices)]
        if all(sets := [_described(each) for each in choices]):
            count = "exactly" if key == "oneOf" else "at least"
            notes.append(f"Give {count} one of these sets of arguments: {'; '.join(sets)}.")
    whole |= {"properties": properties, "required": list(dict.fromkeys(required))}
    if description := " ".join(each for each in notes if isinstance(each, str)):
        whole["description"] = description
    return whole


def _referred(reference: object, root: Schema) -> Any:
    found: Any = root if isinstance(reference, str) and reference.startswith("#/") else None
    for step in str(reference).split("/")[1:]:
        found = found.get(step) if isinstance(found, dict) else None
    return found


def _described(choice: Schema) -> str:
    fixed = {
        name: f"{name}={json.dumps(each['const'], ensure_ascii=False)}"
        for name, each in _properties(choice).items()
        if isinstance(each, dict) and "const" in each
    }
    return ", ".join(({name: name for name in _required(choice)} | fixed).values())


def _properties(schema: Schema) -> Schema:
    return dict(found) if isinstance(found := schema.get("properties"), dict) else {}


def _required(schema: Schema) -> list[str]:
    found = schema.get("required")
    return [each for each in found if isinstance(each, str)] if isinstance(found, list) else []
