"""A function's signature as a JSON Schema, and JSON arguments as a call of that function."""

import asyncio
import contextvars
import functools
import inspect
import logging
import re
import typing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from deputize.errors import ConfigError, explain

_KEY = "idempotency_key"
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
# Not the loop's own few threads: a tool that hangs would hold up the rest of the service.
_threads = ThreadPoolExecutor(64, "tool")


class _Untitled(GenerateJsonSchema):
    """Titles repeat the names, and a model would read them in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        described = function.func if isinstance(function, functools.partial) else function
        self.name: str = getattr(described, "__name__", type(described).__name__)
        self.description, notes = _read_docstring(inspect.getdoc(described) or "")
        self._task_parameter: str | None = None
        self._takes_key = False
        fields: dict[str, Any] = {}
        for parameter in self._parameters():
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            if parameter.name == _KEY:
                self._takes_key = True
            elif getattr(hint, "__name__", None) == "TaskContext":
                self._task_parameter = parameter.name
            else:
                default = ... if parameter.default is parameter.empty else parameter.default
                note = {"description": notes[parameter.name]} if parameter.name in notes else {}
                # By alias, since a parameter may be called `schema`, `json` or `copy`.
                field = Field(alias=parameter.name, **note)  # type: ignore[call-overload]
                fields[f"p_{parameter.name}"] = (typing.Annotated[hint, field], default)
        try:
            self._model = create_model(self.name, __config__=_CONFIG, **fields)
            self.schema: dict[str, Any] = self._model.model_json_schema(schema_generator=_Untitled)
        except PydanticUserError as error:
            raise ConfigError(
                f"The tool {self.name} has a parameter whose type cannot be written as JSON."
            ) from error
        del self.schema["title"]

    def _parameters(self) -> list[inspect.Parameter]:
        try:
            found = list(inspect.signature(self._function, eval_str=True).parameters.values())
        except NameError as error:
            raise ConfigError(f"Cannot read the hints of the tool {self.name}: {error}.") from error
        for each in found:
            if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                raise ConfigError(f"The tool {self.name} must take {each.name} by name.")
        bound = self._function.keywords if isinstance(self._function, functools.partial) else {}
        return [each for each in found if each.name not in bound]

    def check(self, arguments: dict[str, Any]) -> dict[str, Any]:
        values = self._parse(arguments)
        given = {name: values[name] for name in arguments}
        return typing.cast(dict[str, Any], to_jsonable_python(given, by_alias=True))

    async def run(self, arguments: dict[str, Any], *, key: str, task: object) -> Any:
        values = self._parse(arguments)
        if self._takes_key:
            values[_KEY] = key
        if self._task_parameter:
            values[self._task_parameter] = task
        if inspect.iscoroutinefunction(self._function):
            return await self._function(**values)
        work = functools.partial(contextvars.copy_context().run, self._function, **values)
        result = await asyncio.get_running_loop().run_in_executor(_threads, work)
        return await result if inspect.isawaitable(result) else result

    def _parse(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            parsed = self._model.model_validate(arguments)
        except ValidationError as error:
            raise ValueError(explain(error)) from error
        return {name.removeprefix("p_"): value for name, value in parsed}


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """Split a Google, NumPy or Sphinx docstring into its prose and its notes on parameters."""
    # Google's sections are indented, Sphinx's start with a colon, and NumPy's are underlined.
    if not re.search(r"^[ :]|---", text, re.MULTILINE):
        return text, {}
    import griffe

    # It warns of each parameter that it cannot find in a signature, and it is given none.
    logging.getLogger("griffe").setLevel(logging.ERROR)
    for style in ("google", "numpy", "sphinx"):
        sections = griffe.Docstring(text).parse(style)
        notes = {
            parameter.name: " ".join(parameter.description.split())
            for section in sections
            if isinstance(section, griffe.DocstringSectionParameters)
            for parameter in section.value
        }
        if notes:
            prose = [s.value for s in sections if isinstance(s, griffe.DocstringSectionText)]
            return "\n\n".join(prose), notes
    return text, {}
