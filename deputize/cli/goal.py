"""Reading what `deputize run` sends: the goal, its inputs, its budget and its checks."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from deputize.errors import ConfigError, explain
from deputize.files import decode
from deputize.schemas.review import Acceptance
from deputize.schemas.usage import Budget
from deputize.yaml_file import YamlFile


def read_words(argument: str | None) -> str:
    """A text given as an argument, where `-` stands for standard input."""
    return decode(sys.stdin.buffer.read()).strip() if argument == "-" else argument or ""


def read_inputs(pairs: list[str]) -> dict[str, Any]:
    """`NAME=TEXT` is text, whatever it looks like, and `NAME:=JSON` is any other value."""
    inputs: dict[str, Any] = {}
    for pair in pairs:
        if not (found := re.fullmatch(r"([\w-]+)(:?=)(.*)", pair, re.DOTALL)):
            raise ConfigError(f"--input takes NAME=TEXT or NAME:=JSON, not {pair!r}.")
        name, sign, value = found.groups()
        if name in inputs:
            raise ConfigError(f"--input {name} is given twice. Write a list as {name}:='[1, 2]'.")
        inputs[name] = value if sign == "=" else read_json(value, f"--input {name}")
    return inputs


def read_json(text: str, flag: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{flag} is not JSON: {error}.") from error


def read_budget(**limits: float | None) -> Budget | None:
    try:
        given = any(limit is not None for limit in limits.values())
        return Budget.model_validate(limits) if given else None
    except ValidationError as error:
        raise ConfigError(f"Bad budget: {explain(error)}.") from error


def read_checks(
    expected: str | None, patterns: list[str], schema: Path | None, rubrics: list[str]
) -> list[Acceptance]:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise ConfigError(f"--match {pattern} is not a regular expression: {error}.") from error
    return [
        *([] if expected is None else [Acceptance(expected=expected)]),
        *(Acceptance(pattern=pattern) for pattern in patterns),
        *([Acceptance(json_schema=_read_schema(schema))] if schema else []),
        *(Acceptance(rubric=rubric) for rubric in rubrics),
    ]


def _read_schema(path: Path) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, SchemaError, validators

    file = YamlFile(path)
    if not isinstance(file.data, dict):
        raise file.error("expected a JSON Schema, which is keys with values", [])
    try:
        validators.validator_for(file.data, Draft202012Validator).check_schema(file.data)
    except SchemaError as error:
        raise file.error(f"not a JSON Schema: {error.message}", list(error.path)) from error
    return file.data
