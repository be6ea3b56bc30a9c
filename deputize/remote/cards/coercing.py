"""Filling a protobuf message from JSON whose values may be of a near type."""

import json
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from deputize.protocol import to_part, valid_text
from deputize.remote.cards.upgrading import fields
from deputize.remote.errors import CardError

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def fill(message: Message, data: Any, path: str, repairs: list[str]) -> None:
    """Note each value that was converted, and name the field of one that cannot be."""
    if not isinstance(data, dict):
        raise CardError(f"{path} must be an object, not {_show(data)}")
    message.SetInParent()
    if isinstance(message, Struct):
        message.MergeFrom(to_part(data).data.struct_value)
        return
    given = fields(data)
    for field in message.DESCRIPTOR.fields:
        if field.json_name not in given:
            continue
        value, place = given[field.json_name], f"{path}.{field.json_name}".lstrip(".")
        target: Any = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            _fill_map(target, value, place, repairs)
        elif hasattr(target, "extend"):
            _fill_list(target, value, place, repairs)
        elif field.message_type:
            fill(target, value, place, repairs)
        elif field.type == FieldDescriptor.TYPE_BOOL:
            setattr(message, field.name, _boolean(value, place, repairs))
        else:
            setattr(message, field.name, _string(value, place, repairs))


def _fill_map(target: Any, entries: Any, path: str, repairs: list[str]) -> None:
    if isinstance(entries, list) and all(isinstance(each, str) for each in entries):
        entries = dict.fromkeys(entries, "")  # Scopes, without their descriptions.
    if not isinstance(entries, dict):
        raise CardError(f"{path} must be an object, not {_show(entries)}")
    for name, value in entries.items():
        key, place = valid_text(name), f"{path}[{_show(name)}]"
        if value is None:
            continue
        if isinstance(target[key], Message):
            fill(target[key], value, place, repairs)
        else:
            target[key] = _string(value, place, repairs)


def _fill_list(target: Any, items: Any, path: str, repairs: list[str]) -> None:
    of_objects = hasattr(target, "add")
    if isinstance(items, dict if of_objects else str):
        repairs.append(f"{path}: read a single value as a list")
        items = [items]
    if not isinstance(items, list):
        raise CardError(f"{path} must be a list, not {_show(items)}")
    for index, item in enumerate(items):
        place = f"{path}[{index}]"
        if item is None:
            continue
        if of_objects:
            fill(target.add(), item, place, repairs)
        elif isinstance(item, dict) and path.endswith(".examples"):
            repairs.append(f"{place}: read an object as its JSON text")
            target.append(valid_text(json.dumps(item, ensure_ascii=False, sort_keys=True)))
        else:
            target.append(_string(item, place, repairs))


def _boolean(value: Any, path: str, repairs: list[str]) -> bool:
    if isinstance(value, bool):
        return value
    meant = _BOOLEANS.get(str(value).strip().lower())
    if meant is None:
        raise CardError(f"{path} must be true or false, not {_show(value)}")
    repairs.append(f"{path}: read {_show(value)} as {str(meant).lower()}")
    return meant


def _string(value: Any, path: str, repairs: list[str]) -> str:
    if isinstance(value, str):
        return valid_text(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise CardError(f"{path} must be text, not {_show(value)}")
    repairs.append(f"{path}: read the number {value} as text")
    return str(value)


def _show(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return json.dumps(value[:40] if isinstance(value, str) else value)
